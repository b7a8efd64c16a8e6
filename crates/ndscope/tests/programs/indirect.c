// indirect MODE
// Learns in a roundabout way that launches have finished, prints how many, and is killed at once.
//   blocked  a marker completes that stands behind another thread's blocking read, which waited
//            for a launch on another queue
//   overlap  sees in the data that another thread's launch was enqueued just before its own read
//   free     an SVM free function runs behind the launches, beside a long backlog
#include "common.h"
#include "threads.h"

enum { ROUNDS = 500 };

static Bench bench, rounds[ROUNDS];
static cl_event gate, launched;
static atomic_int started = -1, ended = -1;

static void die_knowing(int launches) {
  say("%d", launches);
  raise(SIGKILL);
}

static void *read_behind_launch(UNUSED void *unused) {
  int cell;
  clEnqueueReadBuffer(bench.queue, bench.cells, CL_TRUE, 0, sizeof cell, &cell, 1, &launched, NULL);
  return NULL;
}

static void CL_CALLBACK marked(UNUSED cl_event event, UNUSED cl_int status, UNUSED void *data) {
  die_knowing(1);
}

static void blocked(void) {
  Bench other = bench;
  other.queue = new_queue(&bench, 0);
  launch_after(&other, gate, &launched);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, read_behind_launch, NULL) == 0);
  wait_until_other_threads_sleep();
  cl_event marker;
  CHECK(clEnqueueMarkerWithWaitList(bench.queue, 0, NULL, &marker));
  CHECK(clSetEventCallback(marker, CL_COMPLETE, marked, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void *launch_each_round(UNUSED void *unused) {
  for (int i = 0; i < ROUNDS; ended = i++) {
    while (started < i) sched_yield();
    launch(&rounds[i], 1);
  }
  return NULL;
}

static void overlap(void) {
  static int cells[ROUNDS], zeros[CELLS];
  static cl_event reads[ROUNDS];
  for (Bench *round = rounds; round < rounds + ROUNDS; round++) {
    *round = bench;
    round->queue = new_queue(&bench, 0);
    round->cells = clCreateBuffer(bench.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    round->kernel = new_kernel(round, "bump");
    CHECK(clEnqueueMarkerWithWaitList(round->queue, 1, &gate, NULL));
  }
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, launch_each_round, NULL) == 0);
  for (int i = 0; i < ROUNDS; i++) {
    started = i;
    for (volatile int delay = 6 * i; delay > 0; delay--) {}
    CHECK(clEnqueueReadBuffer(rounds[i].queue, rounds[i].cells, CL_FALSE, 0, sizeof *cells,
                              &cells[i], 0, NULL, &reads[i]));
    while (ended < i) sched_yield();
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clWaitForEvents(ROUNDS, reads));
  int seen = 0;
  for (int i = 0; i < ROUNDS; i++) seen += cells[i];
  die_knowing(seen);
}

static void CL_CALLBACK freed(UNUSED cl_command_queue queue, UNUSED cl_uint count,
                              UNUSED void **pointers, UNUSED void *data) {
  die_knowing(5);
}

static void free_behind_launches(void) {
  cl_command_queue backlog = new_queue(&bench, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  for (int i = 0; i < 100; i++) CHECK(clEnqueueMarkerWithWaitList(backlog, 1, &gate, NULL));
  CHECK(clReleaseMemObject(new_buffer(&bench, 4)));
  void *memory = clSVMAlloc(bench.context, CL_MEM_READ_WRITE, 64, 0);
  launch(&bench, 5);
  CHECK(clEnqueueSVMFree(bench.queue, 1, &memory, freed, NULL, 0, NULL, NULL));
}

int main(int argc, char **argv) {
  const char *mode = argc == 2 ? argv[1] : "";
  bench = open_bench(0);
  gate = new_user_event(&bench);
  if (same(mode, "blocked")) blocked();
  else if (same(mode, "overlap")) overlap();
  else if (same(mode, "free")) free_behind_launches();
  else FAIL("usage: indirect blocked|overlap|free");
  CHECK(clFlush(bench.queue));
  sleep_ms(120000);
  FAIL("no callback came");
}
