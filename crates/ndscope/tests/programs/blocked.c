// blocked MODE
// Completes 10 launches, then enqueues 5 behind a user event. MODE is what follows:
//   exit      returns from main with the 5 still blocked
//   release   releases every object first
//   beside    completes 10 more on another queue, then _exit
//   resume    releases the queue and the launch's event, then opens the gate and waits
//   hang      three threads wait in three calls; prints "ready", _exit at the end of input
//   crash     as hang, then crashes inside clCreateBuffer
#include "common.h"
#include "threads.h"

#include <sys/mman.h>

static Bench bench;
static cl_event blocked;
static pthread_barrier_t started;

static void *wait_in(void *call) {
  int cell;
  cl_command_queue own = new_queue(&bench, 0);
  pthread_barrier_wait(&started);
  if (same(call, "clFinish")) clFinish(bench.queue);
  else if (same(call, "clWaitForEvents")) clWaitForEvents(1, &blocked);
  else clEnqueueReadBuffer(own, bench.cells, CL_TRUE, 0, sizeof cell, &cell, 1, &blocked, NULL);
  FAIL("%s returned", (char *)call);
}

static void hang_three_threads(void) {
  char *calls[] = {"clFinish", "clWaitForEvents", "clEnqueueReadBuffer"};
  pthread_barrier_init(&started, NULL, COUNT_OF(calls) + 1);
  for (size_t i = 0; i < COUNT_OF(calls); i++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wait_in, calls[i]) == 0);
  }
  pthread_barrier_wait(&started);
  wait_until_other_threads_sleep();
}

static void crash_in_the_driver(void) {
  void *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  clCreateBuffer(bench.context, CL_MEM_COPY_HOST_PTR, 4096, unreadable, NULL);
  FAIL("the driver did not read the host pointer");
}

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: blocked exit|release|beside|resume|hang|crash");
  const char *mode = argv[1];
  forbid_core_dumps();
  bench = open_bench(0);
  launch_and_finish(&bench, 10);
  cl_event gate = new_user_event(&bench);
  launch_after(&bench, gate, &blocked);
  launch(&bench, 4);
  CHECK(clFlush(bench.queue));

  if (same(mode, "release")) {
    CHECK(clReleaseEvent(blocked));
    CHECK(clReleaseEvent(gate));
    close_bench(&bench);
  } else if (same(mode, "beside")) {
    bench.queue = new_queue(&bench, 0);
    bench.cells = new_buffer(&bench, CELLS * sizeof(int));
    bench.kernel = new_kernel(&bench, "bump");
    launch_and_finish(&bench, 10);
    say("done");
    _exit(0);
  } else if (same(mode, "resume")) {
    cl_event last;
    CHECK(clEnqueueMarkerWithWaitList(bench.queue, 0, NULL, &last));
    CHECK(clReleaseEvent(blocked));
    CHECK(clReleaseCommandQueue(bench.queue));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &last));
  } else if (same(mode, "hang")) {
    hang_three_threads();
    say("ready");
    wait_for_end_of_input();
    _exit(0);
  } else if (same(mode, "crash")) {
    hang_three_threads();
    crash_in_the_driver();
  } else {
    REQUIRE(same(mode, "exit"));
  }
  say("done");
  return 0;
}
