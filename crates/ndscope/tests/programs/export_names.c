// export_names NAME...
// For the mock driver, which accepts any name. Launches a kernel of each NAME once.
#include "common.h"

int main(int argc, char **argv) {
  Bench bench = open_bench(0);
  for (int i = 1; i < argc; i++) {
    bench.kernel = new_kernel(&bench, argv[i]);
    launch_and_finish(&bench, 1);
  }
  return 0;
}
