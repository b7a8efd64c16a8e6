/* one_launch SOURCE KERNEL N GLOBAL_X GLOBAL_Y LOCAL_X LOCAL_Y FLOATS…: launches the kernel once on
 * Oclgrind, or on the platform that LAUNCH_PLATFORM names, with the int N and then a buffer of each
 * size. SOURCE is the text itself. Prints the nanoseconds from the enqueue to the launch's end. */
#include "../crates/ndscope/tests/programs/captured.h"

enum { FIRST_BUFFER = 8 };

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv) {
  REQUIRE(argc > FIRST_BUFFER);
  // Any other platform would be timed in its place without a word.
  const char *platform = getenv("LAUNCH_PLATFORM");
  REQUIRE(setenv("TEST_PLATFORM", platform ? platform : "Oclgrind", 1) == 0);
  Bench bench = open_bench_with(argv[1], 0);
  cl_kernel kernel = kernel_of(bench.program, argv[2]);
  int n = atoi(argv[3]);
  size_t global[] = {atol(argv[4]), atol(argv[5])}, local[] = {atol(argv[6]), atol(argv[7])};
  SET(kernel, 0, n);
  for (int i = FIRST_BUFFER; i < argc; i++) {
    // The bits of floats from 1 upwards, since denormal ones would slow the simulator.
    cl_mem buffer = counting(&bench, 0, atol(argv[i]), 0x3f800000);
    SET(kernel, 1 + i - FIRST_BUFFER, buffer);
  }
  double start = now_ns();
  CHECK(clEnqueueNDRangeKernel(bench.queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
  CHECK(clFinish(bench.queue));
  printf("%.0f\n", now_ns() - start);
  return 0;
}
