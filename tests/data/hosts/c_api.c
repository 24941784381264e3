#include <CL/cl.h>

typedef struct { float mass; float place[3]; } Body;
typedef struct { cl_int first, count; } Span;
struct Filter { cl_kernel brighten, either; };

void create(struct Filter *filter, cl_program program, int is_tiled) {
  filter->brighten = clCreateKernel(program, "brighten", NULL);
  filter->either = clCreateKernel(program, is_tiled ? "tiled" : "brighten", NULL);
  clCreateKernel(program, "brigthen", NULL); // host-kernel-name
}

void through_a_field(struct Filter *filter, cl_mem pixels, float gain, double wide) {
  clSetKernelArg(filter->brighten, 0, sizeof(cl_mem), &pixels);
  clSetKernelArg(filter->brighten, 1, sizeof(float), &gain);
  clSetKernelArg(filter->brighten, 2, 64 * sizeof(float), NULL);
  clSetKernelArg(filter->brighten, 3, sizeof(float), &gain); // host-argument
  clSetKernelArg(filter->either, 1, sizeof wide, &wide);
}

void with_a_counter(cl_program program, cl_mem cells, cl_int count) {
  cl_kernel kernel = clCreateKernel(program, "tiled", NULL);
  int index = 0;
  clSetKernelArg(kernel, index++, sizeof cells, &cells);
  clSetKernelArg(kernel, index++, sizeof count, &count); // host-argument
}

void with_an_unknown_index(cl_program program, cl_mem cells, int index) {
  cl_kernel kernel = clCreateKernel(program, "tiled", NULL);
  clSetKernelArg(kernel, index++, sizeof(char), &cells);
}

void with_structs(cl_program program, Body body, Span span) {
  cl_kernel kernel = clCreateKernel(program, "attract", NULL);
  clSetKernelArg(kernel, 0, sizeof body, &body); // host-layout
  clSetKernelArg(kernel, 1, sizeof span, &span);
}

void launch(cl_program program, cl_command_queue queue) {
  cl_kernel kernel = clCreateKernel(program, "tiled", NULL);
  size_t grid[] = {64, 64}, right[] = {8, 8}, wrong[] = {16, 4};
  clEnqueueNDRangeKernel(queue, kernel, 2, NULL, grid, right, 0, NULL, NULL);
  clEnqueueNDRangeKernel(queue, kernel, 2, NULL, grid, wrong, 0, NULL, NULL); // host-launch
}
