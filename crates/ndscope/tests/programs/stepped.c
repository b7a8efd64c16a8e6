// stepped
// For each number on stdin, launches `bump` that often, waits, and prints the running total.
#include "common.h"

int main(void) {
  Bench bench = open_bench(0);
  say("ready, pid %d", getpid());
  long total = 0;
  for (long count; scanf("%ld", &count) == 1;) {
    launch_and_finish(&bench, count);
    say("total %ld.", total += count);
  }
  close_bench(&bench);
  say("closed");
  return 0;
}
