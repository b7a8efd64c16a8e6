// control_characters
// Puts terminal control characters in a kernel's name, in build options and in a build log.
// Only the mock driver accepts the name; the others refuse it, which makes it a failed call.
#include "common.h"

// Escape sequences, a bell, a backspace, a carriage return, DEL, C1's CSI, and broken UTF-8.
#define CONTROLS "\033[2J\033]0;title\a\b\r\177\302\233\377"

int main(void) {
  Bench bench = open_bench(0);
  cl_kernel odd = clCreateKernel(bench.program, "before" CONTROLS "after", NULL);
  if (odd) {
    CHECK(clSetKernelArg(odd, 0, sizeof bench.cells, &bench.cells));
    bench.kernel = odd;
  }
  launch_and_finish(&bench, 1);

  cl_program program = new_program(bench.context, "#error before \033[2J\a\b after\n");
  clBuildProgram(program, 0, NULL, "-DTEXT=before\033[2J\aafter", NULL, NULL);
  clBuildProgram(program, 0, NULL, "-before" CONTROLS "after", NULL, NULL);
  return 0;
}
