// reads_file PATH
// Keeps the file mapped for half a second, as a debugger does with a library's symbols.
#include "base.h"

#include <fcntl.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: reads_file PATH");
  REQUIRE(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open(argv[1], O_RDONLY), 0) != MAP_FAILED);
  sleep_ms(500);
  return 0;
}
