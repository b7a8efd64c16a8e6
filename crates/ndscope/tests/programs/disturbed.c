// disturbed MODE
// What a process may do to itself while it is being recorded.
//   cancel       a thread with a pending cancellation makes every kind of call; for the mock driver
//   alarm        launches 100 times, then calls OpenCL until a signal's handler calls exit
//   descriptors  launches 20,000 times with no descriptor to spare
//   rename       launches 100 times, takes another name, and ends by _exit at the end of input
//   clearenv     empties its environment, then launches 100 times and waits half a second
#include "common.h"

#include <sys/prctl.h>
#include <sys/time.h>

static void *call_while_cancelled(void *reached_end) {
  pthread_cancel(pthread_self());
  Bench bench = open_bench(0);
  // Enough to fill several chunks, and to outgrow the first table of objects.
  cl_event event;
  for (int i = 0; i < 5000; i++) launch_after(&bench, NULL, &event);
  while (status_of(event) != CL_COMPLETE) {}
  close_bench(&bench);
  *(bool *)reached_end = true;
  pthread_testcancel();
  return NULL;
}

static void cancel(void) {
  // The loader reads files as it starts, where a cancellation would strike without ndscope too.
  find_platform();
  pthread_t thread;
  bool reached_end = false;
  void *result;
  REQUIRE(pthread_create(&thread, NULL, call_while_cancelled, &reached_end) == 0);
  REQUIRE(pthread_join(thread, &result) == 0);
  REQUIRE(result == PTHREAD_CANCELED && reached_end);
}

static void exit_at_once(UNUSED int number) { exit(0); }

static void exit_from_handler(void) {
  Bench bench = open_bench(0);
  launch(&bench, 100);
  signal(SIGALRM, exit_at_once);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
  for (;;) CHECK(clSetKernelArg(bench.kernel, 0, sizeof bench.cells, &bench.cells));
}

static void use_up_descriptors(void) {
  Bench bench = open_bench(0);
  // PoCL opens files for a kernel's first launch.
  launch_and_finish(&bench, 1);
  REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
  while (dup(STDERR_FILENO) >= 0) {}
  launch_and_finish(&bench, 19999);
  for (int descriptor = 0; descriptor < 64; descriptor++) REQUIRE(close(descriptor) == 0);
}

static void take_another_name(void) {
  Bench bench = open_bench(0);
  launch_and_finish(&bench, 100);
  prctl(PR_SET_NAME, "worker");
  say("ready");
  wait_for_end_of_input();
  _exit(0);
}

static void clear_environment(void) {
  const char *kept[] = {"PATH", "OCL_ICD_VENDORS", "POCL_CACHE_DIR"}, *values[COUNT_OF(kept)];
  for (size_t i = 0; i < COUNT_OF(kept); i++) values[i] = getenv(kept[i]);
  clearenv();
  for (size_t i = 0; i < COUNT_OF(kept); i++) setenv(kept[i], values[i], 1);
  Bench bench = open_bench(0);
  launch_and_finish(&bench, 100);
  sleep_ms(500);
}

int main(int argc, char **argv) {
  const char *mode = argc == 2 ? argv[1] : "";
  if (same(mode, "cancel")) cancel();
  else if (same(mode, "alarm")) exit_from_handler();
  else if (same(mode, "descriptors")) use_up_descriptors();
  else if (same(mode, "rename")) take_another_name();
  else if (same(mode, "clearenv")) clear_environment();
  else FAIL("usage: disturbed cancel|alarm|descriptors|rename|clearenv");
  return 0;
}
