// One thread uses 300 ms of CPU time and another none. Both stay until the end of the input.
#include "common.h"

static void *spin(UNUSED void *nothing) {
  pthread_setname_np(pthread_self(), "spinner");
  // Lets ndscope find the process first.
  sleep_ms(100);
  struct timespec used;
  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  while (used.tv_sec == 0 && used.tv_nsec < 300000000);
  say("spun");
  wait_for_end_of_input();
  return NULL;
}

static void *rest(UNUSED void *nothing) {
  pthread_setname_np(pthread_self(), "sleeper");
  wait_for_end_of_input();
  return NULL;
}

int main(void) {
  Bench bench = open_bench(0);
  pthread_t spinner, sleeper;
  REQUIRE(pthread_create(&spinner, NULL, spin, NULL) == 0);
  REQUIRE(pthread_create(&sleeper, NULL, rest, NULL) == 0);
  pthread_join(spinner, NULL);
  pthread_join(sleeper, NULL);
  launch_and_finish(&bench, 1);
  close_bench(&bench);
}
