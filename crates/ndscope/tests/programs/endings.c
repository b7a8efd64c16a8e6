// endings WAY ENDING
// Launches `bump` 100 times, learns in one WAY that all are complete, and ends that instant.
// WAY is a name from WAYS below. ENDING is exit, leak, _exit, abort, segv, sigterm, sigkill, exec,
// stdin (prints "ready", exits at the end of input) or hang (prints "ready", ignores SIGTERM).
#include "common.h"

#include <semaphore.h>

enum { LAUNCHES = 100, HANG_MS = 120000 };

static Bench bench;
static const char *ending;
static cl_command_queue second_queue;
static cl_event events[LAUNCHES + 1];
static cl_uint event_count;
static void *mapping;
static sem_t called_back;

static void release_everything(void) {
  if (mapping) {
    CHECK(clEnqueueUnmapMemObject(bench.queue, bench.cells, mapping, 0, NULL, NULL));
    CHECK(clFinish(bench.queue));
  }
  for (cl_uint i = 0; i < event_count; i++) CHECK(clReleaseEvent(events[i]));
  if (second_queue) CHECK(clReleaseCommandQueue(second_queue));
  close_bench(&bench);
}

static void die_by(int number) {
  signal(number, SIG_DFL);
  kill(getpid(), number);
  sleep_ms(HANG_MS);
}

static void end(void) {
  if (same(ending, "exit")) {
    release_everything();
    exit(0);
  }
  if (same(ending, "leak")) exit(0);
  if (same(ending, "_exit")) _exit(0);
  if (same(ending, "abort")) abort();
  if (same(ending, "segv")) crash();
  if (same(ending, "sigterm")) die_by(SIGTERM);
  if (same(ending, "sigkill")) die_by(SIGKILL);
  // The new image stays a moment, so that a watcher can tell exec from _exit.
  if (same(ending, "exec")) execlp("sleep", "sleep", "0.3", (char *)NULL);
  if (same(ending, "stdin")) {
    say("ready");
    wait_for_end_of_input();
    _exit(0);
  }
  if (same(ending, "hang")) {
    signal(SIGTERM, SIG_IGN);
    say("ready");
    sleep_ms(HANG_MS);
  }
  FAIL("could not end by \"%s\"", ending);
}

static cl_event *next_event(void) { return &events[event_count++]; }

// Only the last launch has an event: the others are known complete because the queue is in order.
static cl_event launch_all_in_order(void) {
  launch(&bench, LAUNCHES - 1);
  launch_after(&bench, NULL, next_event());
  CHECK(clFlush(bench.queue));
  return events[0];
}

static void by_finish(void) { launch_and_finish(&bench, LAUNCHES); }

static void by_wait(void) {
  cl_event last = launch_all_in_order();
  CHECK(clWaitForEvents(1, &last));
}

static void by_wait_for_all(void) {
  for (int i = 0; i < LAUNCHES; i++) launch_after(&bench, NULL, next_event());
  CHECK(clWaitForEvents(event_count, events));
}

static void read_cells(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list) {
  int cell = 0;
  CHECK(clEnqueueReadBuffer(queue, bench.cells, CL_TRUE, 0, sizeof cell, &cell, wait_count,
                            wait_list, NULL));
  REQUIRE(cell == LAUNCHES);
}

static void by_read(void) {
  launch(&bench, LAUNCHES);
  read_cells(bench.queue, 0, NULL);
}

static void by_map(void) {
  launch(&bench, LAUNCHES);
  cl_int error;
  mapping = clEnqueueMapBuffer(bench.queue, bench.cells, CL_TRUE, CL_MAP_READ, 0, sizeof(int), 0,
                               NULL, NULL, &error);
  CHECK(error);
}

static void by_poll(void) {
  cl_event last = launch_all_in_order();
  while (status_of(last) > CL_COMPLETE) sched_yield();
}

static void by_profiling(void) {
  cl_event last = launch_all_in_order();
  cl_ulong stamp;
  while (clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL) ==
         CL_PROFILING_INFO_NOT_AVAILABLE)
    sched_yield();
}

static void CL_CALLBACK wake_main(UNUSED cl_event event, UNUSED cl_int status, UNUSED void *data) {
  sem_post(&called_back);
}

static void CL_CALLBACK end_here(cl_event event, cl_int status, void *data) {
  // exit() on a driver's thread would run the driver's destructors under its own feet.
  if (same(ending, "exit") || same(ending, "leak")) wake_main(event, status, data);
  else end();
}

// The gate keeps the commands back until the callback is set, so that a driver's thread runs it.
static void wait_for_callback(void(CL_CALLBACK *callback)(cl_event, cl_int, void *)) {
  cl_event gate = *next_event() = new_user_event(&bench);
  launch_after(&bench, gate, NULL);
  launch(&bench, LAUNCHES - 2);
  launch_after(&bench, NULL, next_event());
  CHECK(clSetEventCallback(events[1], CL_COMPLETE, callback, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFlush(bench.queue));
  while (sem_wait(&called_back) != 0) {}
}

static void by_callback(void) { wait_for_callback(wake_main); }

static void inside_callback(void) { wait_for_callback(end_here); }

// Here the wait lists alone say that the earlier launches are complete.
static void by_chain(void) {
  for (int i = 0; i < LAUNCHES; i++) launch_after(&bench, i ? events[i - 1] : NULL, next_event());
  CHECK(clWaitForEvents(1, &events[LAUNCHES - 1]));
}

static void by_marker(void) {
  launch(&bench, LAUNCHES);
  CHECK(clEnqueueMarkerWithWaitList(bench.queue, 0, NULL, next_event()));
  CHECK(clWaitForEvents(1, events));
}

static void by_other_queue(void) {
  second_queue = new_queue(&bench, 0);
  cl_event last = launch_all_in_order();
  read_cells(second_queue, 1, &last);
}

static void by_barrier(void) {
  launch(&bench, LAUNCHES - 1);
  CHECK(clEnqueueBarrier(bench.queue));
  launch_after(&bench, NULL, next_event());
  CHECK(clWaitForEvents(1, events));
}

// The queue that is waited for has no launch, and is linked to theirs only through a third.
static void by_third_queue(void) {
  second_queue = new_queue(&bench, 0);
  cl_command_queue third = new_queue(&bench, 0);
  cl_event last = launch_all_in_order();
  CHECK(clEnqueueMarkerWithWaitList(third, 1, &last, NULL));
  CHECK(clEnqueueMarkerWithWaitList(third, 0, NULL, next_event()));
  CHECK(clReleaseCommandQueue(third));
  CHECK(clEnqueueBarrierWithWaitList(second_queue, 1, &events[1], NULL));
  CHECK(clFinish(second_queue));
}

static void never(void) {
  launch(&bench, LAUNCHES);
  CHECK(clFlush(bench.queue));
}

static const struct {
  const char *name;
  void (*launch_and_learn)(void);
  cl_command_queue_properties flags;
} WAYS[] = {
    {"finish", by_finish, 0},
    {"wait", by_wait, 0},
    {"wait-all", by_wait_for_all, 0},
    {"read", by_read, 0},
    {"map", by_map, 0},
    {"poll", by_poll, 0},
    {"profiling", by_profiling, CL_QUEUE_PROFILING_ENABLE},
    {"callback", by_callback, 0},
    {"in-callback", inside_callback, 0},
    {"out-of-order", by_chain, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    {"out-of-order-marker", by_marker, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    {"out-of-order-barrier", by_barrier, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    {"other-queue", by_other_queue, 0},
    {"third-queue", by_third_queue, 0},
    {"never", never, 0},
};

int main(int argc, char **argv) {
  if (argc != 3) FAIL("usage: endings WAY ENDING");
  ending = argv[2];
  forbid_core_dumps();
  sem_init(&called_back, 0, 0);
  for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
    if (!same(argv[1], WAYS[i].name)) continue;
    cl_platform_id platform = find_platform();
    cl_device_id device = first_device(platform);
    bool supported = device_has(device, CL_DEVICE_QUEUE_PROPERTIES, WAYS[i].flags);
    bench = open_bench_on(platform, device, supported ? WAYS[i].flags : 0);
    WAYS[i].launch_and_learn();
    end();
  }
  FAIL("unknown way \"%s\"", argv[1]);
}
