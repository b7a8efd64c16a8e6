// backlog out-of-order|queues
// For the mock driver, with commands that never end. Leaves 2,000 launches pending, on one
// out-of-order queue or on a queue each. Then releases 2,000 buffers and references to that queue,
// and waits 2,000 times on a queue that depends on a third. Prints how often this thread has asked
// the driver about an event.
#include "common.h"

enum { PENDING = 2000 };

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: backlog out-of-order|queues");
  bool one_queue = same(argv[1], "out-of-order");
  Bench bench = open_bench(one_queue ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  for (int i = 0; i < PENDING; i++) {
    if (!one_queue) bench.queue = new_queue(&bench, 0);
    launch(&bench, 1);
  }
  cl_command_queue idle = new_queue(&bench, 0);
  cl_event third;
  CHECK(clEnqueueMarkerWithWaitList(new_queue(&bench, 0), 0, NULL, &third));
  CHECK(clEnqueueMarkerWithWaitList(idle, 1, &third, NULL));
  for (int i = 0; i < PENDING; i++) {
    CHECK(clReleaseMemObject(new_buffer(&bench, 4)));
    CHECK(clRetainCommandQueue(bench.queue));
    CHECK(clReleaseCommandQueue(bench.queue));
    CHECK(clFinish(idle));
  }
  long (*questions)(void) = clGetExtensionFunctionAddressForPlatform(bench.platform, "questionsMOCK");
  say("%ld", questions());
  return 0;
}
