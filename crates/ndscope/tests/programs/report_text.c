// report_text [broken]
// Puts markup and control characters in a kernel's name, its source, build options and a build log.
// Only the mock driver accepts the name; the others refuse it, which makes it a failed call.
// Words that end in _secret are in the source alone. With `broken`, nothing is launched.
#include "common.h"

#define MARKUP "</script></title><img/src=x/onerror=alert(1)><!--&amp;"
// An escape sequence, and the override that turns text around.
#define CONTROLS "\033[2J\342\200\256"

static const char SOURCE[] = "// " MARKUP "\"'" CONTROLS " comment_secret\n"
                             "kernel void first(global int *cells) { cells[0] = 1; }\n"
                             "kernel void second(global int *cells) { cells[0] = 2; }\n";

static void launch_named(Bench *bench, const char *name) {
  bench->kernel = clCreateKernel(bench->program, name, NULL);
  if (!bench->kernel) return;
  CHECK(clSetKernelArg(bench->kernel, 0, sizeof bench->cells, &bench->cells));
  launch_and_finish(bench, 2);
}

int main(int count, char **words) {
  cl_context context = new_context(first_device(find_platform()));
  cl_program broken = new_program(context, "#error " MARKUP " log_secret\n");
  clBuildProgram(broken, 0, NULL, "-DTEXT=" MARKUP, NULL, NULL);
  if (count > 1 && same(words[1], "broken")) return 0;

  Bench bench = open_bench(0);
  // Two programs with one text.
  const char *names[] = {"first", "second"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    bench.program = new_program(bench.context, SOURCE);
    CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
    launch_named(&bench, names[i]);
  }
  launch_named(&bench, "odd" MARKUP "\"'" CONTROLS "end");
  return 0;
}
