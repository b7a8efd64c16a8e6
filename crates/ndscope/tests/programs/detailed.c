// Makes one of each thing whose details a trace keeps: a long source in several strings, builds
// with options, compile and link, launch sizes, wait lists, and a queue of each order.
#include "common.h"

enum { PADDING = 100000 };

static void CL_CALLBACK built(UNUSED cl_program program, UNUSED void *data) {}

int main(void) {
  Bench bench = open_bench(0);
  static char comment[PADDING + 1];
  memset(comment, '/', PADDING);
  const char *parts[] = {comment, "\nkernel void tile(global int *out, local int *scratch) {IGNORED",
                         " scratch[0] = N; out[0] = scratch[0]; }"};
  size_t lengths[] = {0, strlen(parts[1]) - strlen("IGNORED"), 0};
  cl_int error;
  cl_program part = clCreateProgramWithSource(bench.context, 3, parts, lengths, &error);
  CHECK(error);
  CHECK(clCompileProgram(part, 0, NULL, "-DN=3", 0, NULL, NULL, NULL, NULL));
  cl_program linked = clLinkProgram(bench.context, 0, NULL, NULL, 1, &part, NULL, NULL, &error);
  CHECK(error);
  cl_program broken = new_program(bench.context, "kernel void k(void) { misspelt = 1; }");
  clBuildProgram(broken, 0, NULL, "-w", built, NULL);

  cl_kernel kernel;
  CHECK(clCreateKernelsInProgram(linked, 1, &kernel, NULL));
  CHECK(clSetKernelArg(kernel, 0, sizeof bench.cells, &bench.cells));
  CHECK(clSetKernelArg(kernel, 1, 512, NULL));
  cl_command_queue other = new_queue(&bench, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  size_t offset[] = {1, 2}, global[] = {12, 6}, local[] = {4, 3};
  cl_event first, event;
  CHECK(clEnqueueNDRangeKernel(bench.queue, kernel, 2, offset, global, local, 0, NULL, &first));
  // The same variable as the wait list and as the place for the new event.
  event = first;
  CHECK(clEnqueueNDRangeKernel(other, kernel, 1, NULL, global, NULL, 1, &event, &event));
  REQUIRE(event != first);
  CHECK(clWaitForEvents(1, &event));
  return 0;
}
