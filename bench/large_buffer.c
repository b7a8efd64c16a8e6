/* large_buffer changes|reads [FILE]: launches a kernel that changes every page of a 1 GiB buffer,
 * or only reads it. With FILE, it then reads the buffer back and writes it there: the floor of a
 * capture. Prints one JSON line, with the time from the launch's enqueue to the end of all that.
 * TEST_PLATFORM is part of the platform's name. */
#include "../crates/ndscope/tests/programs/captured.h"
#include <fcntl.h>

enum { BYTES = 1 << 30, PAGES = BYTES / 4096 };

static const char *const SOURCE =
    "kernel void warm(global uint *words) {\n"
    "  for (uint at = 0; at < 1024; at++) words[get_global_id(0) * 1024 + at] = at * 2654435761u + get_global_id(0);\n"
    "}\n"
    "kernel void large(global uint *words, uint step) { words[get_global_id(0) * 1024] += step; }\n";

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static void save(const Bench *bench, cl_mem buffer, const char *path) {
  char *bytes = malloc(BYTES);
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  REQUIRE(bytes && file >= 0);
  CHECK(clEnqueueReadBuffer(bench->queue, buffer, CL_TRUE, 0, BYTES, bytes, 0, NULL, NULL));
  REQUIRE(write(file, bytes, BYTES) == BYTES && close(file) == 0);
}

int main(int argc, char **argv) {
  REQUIRE(argc >= 2);
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem buffer = new_buffer(&bench, BYTES);
  cl_kernel warm = kernel_of(bench.program, "warm"), large = kernel_of(bench.program, "large");
  cl_uint step = same(argv[1], "changes");
  SET(warm, 0, buffer);
  SET(large, 0, buffer);
  SET(large, 1, step);
  run_after(bench.queue, warm, PAGES, NULL, NULL);
  /* Drivers finish compiling at the first launch. */
  run_after(bench.queue, large, PAGES, NULL, NULL);
  CHECK(clFinish(bench.queue));

  double start = now_ns();
  run_after(bench.queue, large, PAGES, NULL, NULL);
  CHECK(clFinish(bench.queue));
  if (argv[2]) save(&bench, buffer, argv[2]);
  double ns = now_ns() - start;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  say("{\"ns\": %.0f, \"peak_memory_bytes\": %ld}", ns, usage.ru_maxrss * 1024);
  return 0;
}
