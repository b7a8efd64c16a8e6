// oddities MODE
// Programs whose summary is easily made to mislead. Each launches `bump` once.
//   fills    spends its device time on fills
//   reasons  fails twice on one line, with one error and for two reasons
//   maps     maps two sizes at one address, and unmaps both
//   failed   fails a launch through a user event's status of -1
#include "common.h"

static Bench bench;

static void fills(void) {
  size_t bytes = 32 << 20;
  cl_mem buffer = new_buffer(&bench, bytes);
  // For twice as long as all that came before, however slow the machine is.
  for (clock_t until = 3 * clock(); clock() < until;) {
    CHECK(clEnqueueFillBuffer(bench.queue, buffer, "x", 1, 0, bytes, 0, NULL, NULL));
    CHECK(clFinish(bench.queue));
  }
}

static void reasons(void) {
  size_t global = CELLS, locals[] = {7, 1 << 20};
  for (size_t i = 0; i < COUNT_OF(locals); i++)
    clEnqueueNDRangeKernel(bench.queue, bench.kernel, 1, NULL, &global, &locals[i], 0, NULL, NULL);
}

static void *map(size_t bytes) {
  return clEnqueueMapBuffer(bench.queue, bench.cells, CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL, NULL,
                            NULL);
}

static void maps(void) {
  void *regions[] = {map(200), map(16)};
  for (size_t i = 0; i < COUNT_OF(regions); i++)
    CHECK(clEnqueueUnmapMemObject(bench.queue, bench.cells, regions[i], 0, NULL, NULL));
  CHECK(clFinish(bench.queue));
}

static void failed(void) {
  cl_event gate = new_user_event(&bench), event;
  launch_after(&bench, gate, &event);
  CHECK(clSetUserEventStatus(gate, -1));
  clWaitForEvents(1, &event);
}

int main(int argc, char **argv) {
  const char *mode = argc == 2 ? argv[1] : "";
  bench = open_bench(0);
  launch_and_finish(&bench, 1);
  if (same(mode, "fills")) fills();
  else if (same(mode, "reasons")) reasons();
  else if (same(mode, "maps")) maps();
  else if (same(mode, "failed")) failed();
  else FAIL("usage: oddities fills|reasons|maps|failed");
  return 0;
}
