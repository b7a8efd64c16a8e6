// export_chain COUNT
// Launches `bump` COUNT times, each waiting for the one before. All are enqueued before the first
// may start, so that in the trace each command comes long after its call.
#include "common.h"

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: export_chain COUNT");
  Bench bench = open_bench(0);
  cl_event gate = new_user_event(&bench), last = gate, next;
  for (long left = atol(argv[1]); left > 0; left--, last = next) {
    launch_after(&bench, last, &next);
    if (last != gate) CHECK(clReleaseEvent(last));
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(bench.queue));
  return 0;
}
