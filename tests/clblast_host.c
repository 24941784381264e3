// A host for the tests to capture: it has CLBlast build one routine twice, and a matrix product.

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
    return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const size_t n = 1024;
  cl_mem a = clCreateBuffer(context, CL_MEM_READ_WRITE, n * n * sizeof(double), NULL, NULL);
  cl_mem b = clCreateBuffer(context, CL_MEM_READ_WRITE, n * n * sizeof(double), NULL, NULL);
  return CLBlastSaxpy(n, 2, a, 0, 1, b, 0, 1, &queue, NULL) ||
         CLBlastDaxpy(n, 2, a, 0, 1, b, 0, 1, &queue, NULL) ||
         CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, a,
                      0, n, a, 0, n, 0, b, 0, n, &queue, NULL);
}
