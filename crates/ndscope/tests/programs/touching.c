// Touches 64 MiB a page at a time, holds them until the end of the input, and crashes.
#include "common.h"

#include <sys/mman.h>

enum { BYTES = 64 << 20 };

int main(void) {
  Bench bench = open_bench(0);
  launch_and_finish(&bench, 1);
  say("ready");
  getchar();
  volatile char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(pages != MAP_FAILED);
  madvise((void *)pages, BYTES, MADV_NOHUGEPAGE);
  for (long at = 0; at < BYTES; at += getpagesize()) pages[at] = 1;
  say("touched %d", BYTES / getpagesize());
  wait_for_end_of_input();
  abort();
}
