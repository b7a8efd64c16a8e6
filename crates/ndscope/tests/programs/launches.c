// launches COUNT [BATCH] [PAUSE_MS]
// Launches `bump` COUNT times, with a clFinish and a pause after each BATCH.
#include "common.h"

int main(int argc, char **argv) {
  if (argc < 2) FAIL("usage: launches COUNT [BATCH] [PAUSE_MS]");
  long count = atol(argv[1]);
  long batch = argc > 2 ? atol(argv[2]) : count;
  long pause_ms = argc > 3 ? atol(argv[3]) : 0;
  REQUIRE(batch > 0 || count == 0);

  Bench bench = open_bench(0);
  for (long left = count; left > 0; left -= batch) {
    launch_and_finish(&bench, left < batch ? left : batch);
    if (pause_ms > 0) sleep_ms(pause_ms);
  }
  close_bench(&bench);
  say("launched %ld", count);
  return 0;
}
