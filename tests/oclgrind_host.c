// Runs one kernel on made-up inputs, for Oclgrind to watch, and prints the milliseconds that it
// ran. Usage: oclgrind_host FILE OPTIONS KERNEL WIDTH HEIGHT GROUPS [NAME=VALUE]...
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WORDS = 1 << 14, IMAGE_SIDE = 64, LOCAL_BYTES = 8192, MOST_SOURCE_BYTES = 1 << 22 };

static void require(cl_int status, const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s failed with %d\n", what, status);
    exit(1);
  }
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// Floats below 1, or integers below 16, which are safe as indices.
static void *contents(int are_floats) {
  cl_int *words = malloc(WORDS * sizeof *words);
  for (int i = 0; i < WORDS; i++) {
    float fraction = rand() / (RAND_MAX + 1.0);
    words[i] = fraction * 16;
    if (are_floats)
      memcpy(&words[i], &fraction, sizeof fraction);
  }
  return words;
}

static void set_scalar(cl_kernel kernel, cl_uint index, const char *type, long value) {
  union {
    float floats[16];
    long number;
  } bytes = {.number = value};
  for (int i = 0; i < 16 && strstr(type, "float"); i++)
    bytes.floats[i] = 0.5f;
  size_t size = 1;
  while (size <= sizeof bytes && clSetKernelArg(kernel, index, size, &bytes) != CL_SUCCESS)
    size *= 2;
}

static void set_argument(cl_context context, cl_kernel kernel, cl_uint index, char **values) {
  char type[256], name[256];
  cl_kernel_arg_address_qualifier space;
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name, NULL);
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
  cl_mem memory;
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    require(clSetKernelArg(kernel, index, LOCAL_BYTES, NULL), name);
    return;
  } else if (strstr(type, "image2d")) {
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, IMAGE_SIDE, IMAGE_SIDE};
    memory = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, contents(1), NULL);
  } else if (strchr(type, '*')) {
    void *words = contents(strstr(type, "float") != NULL);
    memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, WORDS * sizeof(cl_int), words, NULL);
  } else {
    size_t length = strlen(strcat(name, "="));
    while (*values && strncmp(*values, name, length) != 0)
      values++;
    set_scalar(kernel, index, type, *values ? atol(*values + length) : 0);
    return;
  }
  require(clSetKernelArg(kernel, index, sizeof memory, &memory), name);
}

int main(int count, char **words) {
  FILE *file = count >= 7 ? fopen(words[1], "r") : NULL;
  require(file ? CL_SUCCESS : CL_INVALID_VALUE, "reading the source");
  char *source = calloc(MOST_SOURCE_BYTES, 1);
  size_t length = fread(source, 1, MOST_SOURCE_BYTES, file);

  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, &length, NULL);
  require(clBuildProgram(program, 1, &device, words[2], NULL, NULL), "building");
  cl_kernel kernel = clCreateKernel(program, words[3], &status);
  require(status, "finding the kernel");
  cl_uint parameters;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
  for (cl_uint index = 0; index < parameters; index++)
    set_argument(context, kernel, index, words + 7);

  size_t local[] = {atol(words[4]), atol(words[5])};
  size_t global[] = {local[0] * atol(words[6]), local[1]};
  double start = milliseconds();
  require(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL),
          "launching");
  require(clFinish(queue), "running");
  printf("%f\n", milliseconds() - start);
}
