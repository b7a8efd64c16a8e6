// For mock_nvidia.c. Each argument is a program's text, which is built with the options that were
// last given, or else options, `wait` or `crash`. A program's first kernel is launched in groups of
// 256, unless its name is `unused`.
#include "common.h"

int main(int count, char **arguments) {
  Bench bench = open_bench(0);
  const char *options = "";
  forbid_core_dumps();
  for (char **word = arguments + 1; word < arguments + count; word++) {
    if (same(*word, "crash")) {
      crash();
    } else if (same(*word, "wait")) {
      say("waiting");
      wait_for_end_of_input();
    } else if (**word == '-') {
      options = *word;
    } else {
      bench.program = new_program(bench.context, *word);
      CHECK(clBuildProgram(bench.program, 1, &bench.device, options, NULL, NULL));
      cl_kernel kernel = new_kernel(&bench, strtok(*word, " "));
      size_t global = 1 << 20, group = 256;
      if (same(*word, "unused")) continue;
      CHECK(clEnqueueNDRangeKernel(bench.queue, kernel, 1, NULL, &global, &group, 0, NULL, NULL));
      CHECK(clFinish(bench.queue));
    }
  }
}
