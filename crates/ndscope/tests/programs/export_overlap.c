// export_overlap
// Launches a kernel named `copy` on an out-of-order queue until two launches overlap. Then two
// commands of another queue wait for those, a launch waits for ever, and the program is killed.
#include "common.h"

enum { SIDE_BY_SIDE = 3, MAX_ROUNDS = 100 };

static const char *SOURCE =
    "kernel void copy(volatile global int *cells) {"
    "  for (int i = 0; i < 3000000; i++) cells[0]++;"
    "}";

static cl_ulong stamp(cl_event event, cl_profiling_info which) {
  cl_ulong ns;
  CHECK(clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL));
  return ns;
}

static bool overlap(cl_event first, cl_event second) {
  return stamp(first, CL_PROFILING_COMMAND_START) < stamp(second, CL_PROFILING_COMMAND_END) &&
         stamp(second, CL_PROFILING_COMMAND_START) < stamp(first, CL_PROFILING_COMMAND_END);
}

int main(void) {
  Bench bench = open_bench(0), loose = bench;
  loose.queue = new_queue(&bench, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  loose.program = new_program(bench.context, SOURCE);
  CHECK(clBuildProgram(loose.program, 0, NULL, NULL, NULL, NULL));

  cl_kernel kernels[SIDE_BY_SIDE];
  for (int i = 0; i < SIDE_BY_SIDE; i++) {
    loose.cells = new_buffer(&bench, 1024);
    kernels[i] = new_kernel(&loose, "copy");
  }
  cl_event events[SIDE_BY_SIDE];
  int rounds = 0;
  do {
    REQUIRE(rounds++ < MAX_ROUNDS);
    for (int i = 0; i < SIDE_BY_SIDE; i++) CHECK(clEnqueueTask(loose.queue, kernels[i], 0, NULL, &events[i]));
    CHECK(clFinish(loose.queue));
  } while (!overlap(events[0], events[1]));

  launch_after(&bench, events[0], NULL);
  CHECK(clEnqueueCopyBuffer(bench.queue, bench.cells, loose.cells, 0, 0, 4, SIDE_BY_SIDE, events, NULL));
  CHECK(clFinish(bench.queue));
  launch_after(&bench, new_user_event(&bench), NULL);
  raise(SIGKILL);
}
