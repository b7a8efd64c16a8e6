// report_crowd
// For the mock driver: more of everything than a page can hold. Thousands of kernels with long
// names come from large programs, each built with its own options, and one kernel has many shapes.
#include "common.h"

enum { PROGRAMS = 4, KERNELS = 500, FILLER_LINES = 20, SHAPES = 400, BUILDS = 600, WIDE = 400 };

static char padding[WIDE + 1];

static char *source_of(int program) {
  char *text;
  size_t length;
  FILE *to = open_memstream(&text, &length);
  for (int kernel = 0; kernel < KERNELS; kernel++) {
    fprintf(to, "kernel void k%d_%d_%s(global int *cells) {\n", program, kernel, padding);
    for (int line = 0; line < FILLER_LINES; line++) fprintf(to, "  cells[%d] <<= 1;\n", line);
    fputs("}\n", to);
  }
  fclose(to);
  return text;
}

int main(void) {
  char text[WIDE + 64];
  memset(padding, 'w', WIDE);
  Bench bench = open_bench(0);
  for (size_t global = 1; global <= SHAPES; global++)
    CHECK(clEnqueueNDRangeKernel(bench.queue, bench.kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
  for (int build = 0; build < BUILDS; build++) {
    snprintf(text, sizeof text, "-DN%d=%s", build, padding);
    CHECK(clBuildProgram(bench.program, 0, NULL, text, NULL, NULL));
  }
  for (int program = 0; program < PROGRAMS; program++) {
    bench.program = new_program(bench.context, source_of(program));
    CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
    for (int kernel = 0; kernel < KERNELS; kernel++) {
      snprintf(text, sizeof text, "k%d_%d_%s", program, kernel, padding);
      bench.kernel = new_kernel(&bench, text);
      launch_and_finish(&bench, 3);
    }
  }
  return 0;
}
