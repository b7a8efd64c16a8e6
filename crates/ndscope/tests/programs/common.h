// The usual set-up of a test program: one device, one queue and the kernel `bump`.
#ifndef COMMON_H
#define COMMON_H

#include "base.h"

typedef struct {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem cells;
} Bench;

static inline cl_platform_id find_platform(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &count));
  for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++) {
    char name[256];
    CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (strstr(name, wanted_platform())) return platforms[i];
  }
  FAIL("no platform's name contains \"%s\"", wanted_platform());
}

static inline cl_device_id first_device(cl_platform_id platform) {
  cl_device_id device;
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  return device;
}

// Whether a boolean or bit field of the device has any of `bits`. Unknown queries count as no.
static inline bool device_has(cl_device_id device, cl_device_info query, cl_bitfield bits) {
  cl_bitfield value = 0;
  return clGetDeviceInfo(device, query, sizeof value, &value, NULL) == CL_SUCCESS && (value & bits);
}

static inline cl_context new_context(cl_device_id device) {
  cl_int error;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  CHECK(error);
  return context;
}

static inline cl_command_queue new_queue(const Bench *bench, cl_command_queue_properties flags) {
  cl_int error;
  cl_command_queue queue = clCreateCommandQueue(bench->context, bench->device, flags, &error);
  CHECK(error);
  return queue;
}

static inline cl_mem new_buffer(const Bench *bench, size_t bytes) {
  cl_int error;
  cl_mem buffer = clCreateBuffer(bench->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  CHECK(error);
  return buffer;
}

static inline cl_program new_program(cl_context context, const char *source) {
  cl_int error;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  CHECK(error);
  return program;
}

static inline cl_kernel new_kernel(const Bench *bench, const char *name) {
  cl_int error;
  cl_kernel kernel = clCreateKernel(bench->program, name, &error);
  CHECK(error);
  CHECK(clSetKernelArg(kernel, 0, sizeof bench->cells, &bench->cells));
  return kernel;
}

static inline cl_event new_user_event(const Bench *bench) {
  cl_int error;
  cl_event event = clCreateUserEvent(bench->context, &error);
  CHECK(error);
  return event;
}

// Enqueues nothing, so every command in a trace is one that the program's own file shows.
static inline Bench open_bench_on(cl_platform_id platform, cl_device_id device,
                                  cl_command_queue_properties flags) {
  Bench bench = {.platform = platform, .device = device, .context = new_context(device)};
  bench.queue = new_queue(&bench, flags);
  int zeros[CELLS] = {0};
  cl_int error;
  bench.cells = clCreateBuffer(bench.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, &error);
  CHECK(error);
  bench.program = new_program(bench.context, BUMP_SOURCE);
  CHECK(clBuildProgram(bench.program, 1, &device, NULL, NULL, NULL));
  bench.kernel = new_kernel(&bench, "bump");
  return bench;
}

static inline Bench open_bench(cl_command_queue_properties flags) {
  cl_platform_id platform = find_platform();
  return open_bench_on(platform, first_device(platform), flags);
}

static inline void close_bench(const Bench *bench) {
  CHECK(clReleaseKernel(bench->kernel));
  CHECK(clReleaseProgram(bench->program));
  CHECK(clReleaseMemObject(bench->cells));
  CHECK(clReleaseCommandQueue(bench->queue));
  CHECK(clReleaseContext(bench->context));
}

// `after` and `event` may be NULL.
static inline void launch_after(const Bench *bench, cl_event after, cl_event *event) {
  size_t global = CELLS;
  CHECK(clEnqueueNDRangeKernel(bench->queue, bench->kernel, 1, NULL, &global, NULL, after ? 1 : 0,
                               after ? &after : NULL, event));
}

static inline void launch(const Bench *bench, long count) {
  for (long i = 0; i < count; i++) launch_after(bench, NULL, NULL);
}

static inline void launch_and_finish(const Bench *bench, long count) {
  launch(bench, count);
  CHECK(clFinish(bench->queue));
}

static inline cl_int status_of(cl_event event) {
  cl_int status;
  CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status;
}

#endif
