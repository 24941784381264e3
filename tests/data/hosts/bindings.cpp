#include <CL/opencl.hpp>

void run(cl::Program &program, cl::CommandQueue &queue, cl::Buffer &pixels) {
  cl::Kernel kernel(program, "brighten");
  kernel.setArg(0, pixels);
  kernel.setArg(1, 2.0f);
  kernel.setArg(2, cl::Local(256));
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(4096), cl::NDRange(256));
  kernel.setArg(1, 2.0); // host-argument
  kernel.setArg(2, pixels); // host-argument
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(4096), cl::NDRange(512)); // host-launch
  auto other = cl::Kernel(program, "tilled"); // host-kernel-name
}

void through_a_functor(cl::Program &program, cl::EnqueueArgs &launch, cl::Buffer &cells) {
  auto *tiled = new cl::KernelFunctor<cl::Buffer, cl_int>(program, "tiled");
  (*tiled)(launch, cells, 1); // host-argument
}
