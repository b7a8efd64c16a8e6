// failures
// Makes calls that fail for one reason each, launches `bump` once, and leaks nothing.
// Tests find the lines by their "site:" comments, so each such call stays on one line.
#include "common.h"

#define REFUSED(call) REQUIRE((call) != CL_SUCCESS)

static void bad_launches(const Bench *bench) {
  cl_command_queue queue = bench->queue;
  cl_kernel bump = bench->kernel;
  size_t all = CELLS, odd = 7;
  for (int i = 0; i < 3; i++)
    REFUSED(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &all, &odd, 0, NULL, NULL)); // site: local
  REFUSED(clEnqueueNDRangeKernel(queue, bump, 0, NULL, &all, NULL, 0, NULL, NULL)); // site: dims
  REFUSED(clSetKernelArg(bump, 5, sizeof(cl_mem), &bench->cells)); // site: index
  REFUSED(clSetKernelArg(bump, 0, 1, &bench->cells)); // site: arg-size
  REQUIRE(!clCreateKernel(bench->program, "bumb", NULL)); // site: name
}

static void bad_memory(const Bench *bench) {
  cl_command_queue queue = bench->queue;
  cl_mem cells = bench->cells;
  char host[4096];
  REQUIRE(!clCreateBuffer(bench->context, CL_MEM_READ_WRITE, 0, NULL, NULL)); // site: empty
  REQUIRE(!clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, 8, NULL, NULL)); // site: host
  REFUSED(clEnqueueReadBuffer(queue, cells, CL_TRUE, 0, 4096, host, 0, NULL, NULL)); // site: range
  REFUSED(clEnqueueWriteBuffer(queue, cells, CL_TRUE, 0, 4, host, 1, NULL, NULL)); // site: list
}

static void bad_build(const Bench *bench) {
  cl_program program = new_program(bench->context, "kernel void f(void) { never_declared = 1; }");
  REFUSED(clBuildProgram(program, 0, NULL, "-DFLAVOUR=3", NULL, NULL)); // site: build
  CHECK(clReleaseProgram(program));
}

int main(void) {
  Bench bench = open_bench(0);
  launch_and_finish(&bench, 1);
  bad_launches(&bench);
  bad_memory(&bench);
  bad_build(&bench);
  close_bench(&bench);
  return 0;
}
