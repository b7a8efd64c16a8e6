// The kernels and helpers of the programs whose launches are captured.
#ifndef CAPTURED_H
#define CAPTURED_H

#include "common.h"

#define ADD_SOURCE                                                 \
  "kernel void add(global int *sums, global const int *terms) {\n" \
  "  sums[get_global_id(0)] += terms[get_global_id(0)];\n"         \
  "}\n"

#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static inline Bench open_bench_with(const char *source, cl_command_queue_properties flags) {
  cl_platform_id platform = find_platform();
  Bench bench = {.platform = platform, .device = first_device(platform)};
  bench.context = new_context(bench.device);
  bench.queue = new_queue(&bench, flags);
  if (source) {
    bench.program = new_program(bench.context, source);
    CHECK(clBuildProgram(bench.program, 1, &bench.device, "", NULL, NULL));
  }
  return bench;
}

static inline cl_kernel kernel_of(cl_program program, const char *name) {
  cl_int error;
  cl_kernel kernel = clCreateKernel(program, name, &error);
  CHECK(error);
  return kernel;
}

// Holds `first`, `first` + 1 and so on.
static inline cl_mem counting(const Bench *bench, cl_mem_flags flags, size_t count, int first) {
  int *numbers = malloc(count * sizeof *numbers);
  for (size_t i = 0; i < count; i++) numbers[i] = first + (int)i;
  cl_int error;
  cl_mem buffer = clCreateBuffer(bench->context, flags | CL_MEM_COPY_HOST_PTR,
                                 count * sizeof *numbers, numbers, &error);
  CHECK(error);
  free(numbers);
  return buffer;
}

// `after` and `event` may be NULL.
static inline void run_after(cl_command_queue queue, cl_kernel kernel, size_t global, cl_event after,
                             cl_event *event) {
  size_t local = CELLS;
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, after ? 1 : 0,
                               after ? &after : NULL, event));
}

static inline cl_kernel adder(const Bench *bench, cl_mem sums, cl_mem terms) {
  cl_kernel kernel = kernel_of(bench->program, "add");
  SET(kernel, 0, sums);
  SET(kernel, 1, terms);
  return kernel;
}

static inline void say_digest(const void *memory, size_t bytes) {
  uint64_t digest = 0;
  for (size_t i = 0; i < bytes; i++) digest = digest * 1000003 + ((const uint8_t *)memory)[i];
  say("result %016llx", (unsigned long long)digest);
}

// Through a copy, since the host may not be allowed to read `buffer`.
static inline void say_contents(const Bench *bench, cl_mem buffer, size_t bytes) {
  cl_mem copy = new_buffer(bench, bytes);
  void *contents = malloc(bytes);
  CHECK(clFinish(bench->queue));
  CHECK(clEnqueueCopyBuffer(bench->queue, buffer, copy, 0, 0, bytes, 0, NULL, NULL));
  CHECK(clFinish(bench->queue));
  CHECK(clEnqueueReadBuffer(bench->queue, copy, CL_TRUE, 0, bytes, contents, 0, NULL, NULL));
  say_digest(contents, bytes);
  free(contents);
}

typedef struct {
  const char *name;
  void (*run)(char **arguments);
} Mode;

static inline int run_mode(const Mode *modes, size_t count, char **argv) {
  for (size_t i = 0; i < count && argv[1]; i++) {
    if (same(argv[1], modes[i].name)) {
      modes[i].run(argv + 2);
      return 0;
    }
  }
  FAIL("no such mode");
}

#endif
