// Other forms of the flaws in flaws.c, and things that only look like them: habits FORM
#include "common.h"

#include <sys/stat.h>

static const char SLOW_SOURCE[] =
    "kernel void slow(global int *c) { float v = 0.5f; for (int i = 0; i < 20000; i++) v = v * (1 - v) * 3.5f; c[get_global_id(0)] = v; }";

static Bench bench;
static int host[CELLS];

static void write_launch_and_wait(void) {
  for (int round = 0; round < 4000; round++) {
    CHECK(clEnqueueWriteBuffer(bench.queue, bench.cells, CL_FALSE, 0, sizeof host, host, 0, NULL, NULL));
    launch_and_finish(&bench, 1);
  }
}

static void wait_for_result(void) {
  for (int round = 0; round < 1000; round++) {
    launch(&bench, 1);
    CHECK(clEnqueueReadBuffer(bench.queue, bench.cells, CL_FALSE, 0, sizeof host, host, 0, NULL, NULL));
    CHECK(clFinish(bench.queue));
  }
}

static void few_long_gaps(void) {
  for (int round = 0; round < 6; round++) {
    launch(&bench, 1);
    sleep_ms(round % 2 ? 120 : 140);
    CHECK(clFinish(bench.queue));
  }
}

static void warm_up_elsewhere(void) {
  for (int round = 0; round < 10; round++) launch_and_finish(&bench, 1);
  for (int round = 0; round < 4000; round++) {
    launch(&bench, 1);
    CHECK(clFinish(bench.queue));  // site: main loop
  }
}

static void one_group_on_each_queue(void) {
  bench.program = new_program(bench.context, SLOW_SOURCE);
  CHECK(clBuildProgram(bench.program, 1, &bench.device, NULL, NULL, NULL));
  cl_kernel kernel = new_kernel(&bench, "slow");
  cl_command_queue queues[] = {bench.queue, new_queue(&bench, 0)};
  size_t items = CELLS;
  for (int round = 0; round < 80; round++) {
    cl_mem own = new_buffer(&bench, sizeof host);
    CHECK(clSetKernelArg(kernel, 0, sizeof own, &own));
    CHECK(clEnqueueNDRangeKernel(queues[round % 2], kernel, 1, NULL, &items, &items, 0, NULL, NULL));
  }
  for (int i = 0; i < 2; i++) CHECK(clFinish(queues[i]));
}

static void binary_built_again(void) {
  size_t size;
  CHECK(clGetProgramInfo(bench.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *binary = malloc(size);
  CHECK(clGetProgramInfo(bench.program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  for (int round = 0; round < 400; round++) {
    cl_int error;
    cl_program program = clCreateProgramWithBinary(bench.context, 1, &bench.device, &size, &binary, NULL, &error);
    CHECK(error);
    CHECK(clBuildProgram(program, 1, &bench.device, NULL, NULL, NULL));
    CHECK(clReleaseProgram(program));
  }
  launch_and_finish(&bench, 1);
}

// The compiler waits for a pipe that nobody writes to.
static void build_that_hangs(void) {
  launch_and_finish(&bench, 1);
  mkfifo("never.h", 0600);
  clBuildProgram(new_program(bench.context, "#include \"never.h\"\n"), 1, &bench.device, "-I.", NULL, NULL);
}

int main(int count, char **words) {
  REQUIRE(count == 2);
  bench = open_bench(0);
#define FORM(name) if (same(words[1], #name)) return name(), 0
  FORM(write_launch_and_wait);
  FORM(wait_for_result);
  FORM(few_long_gaps);
  FORM(warm_up_elsewhere);
  FORM(one_group_on_each_queue);
  FORM(binary_built_again);
  FORM(build_that_hangs);
  FAIL("no such form");
}
