// timeline_story [killed|flood|named NAME]
// Makes one of each thing that the timeline shows. Then, with an argument:
//   killed  blocks two launches for good, and is killed while a thread waits for them
//   flood   makes more calls than a page keeps
// With `named`, it only launches a kernel of that name, for which it needs the mock driver.
#include "common.h"
#include "threads.h"

enum { BYTES = 4 << 20, FLOOD_ROUNDS = 260, FLOOD_CALLS = 2000 };

static const char *SOURCE =
    "kernel void scale(global float *values, int rounds) {\n"
    "  for (int i = 0; i < rounds; i++) values[get_global_id(0)] *= 0.5f;\n"
    "}\n"
    "kernel void scale_again(global float *values) { values[get_global_id(0)] *= 2; }\n";

static void CL_CALLBACK ask_inside_the_build(cl_program program, UNUSED void *data) {
  cl_uint devices;
  CHECK(clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL));
}

static void compute_for_ms(long ms) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

// `scale` waits for a write on another queue, and `scale_again` stands behind it in its own.
static void chain(Bench bench) {
  static float host[BYTES / sizeof(float)];
  bench.cells = new_buffer(&bench, BYTES);
  bench.program = new_program(bench.context, SOURCE);
  CHECK(clBuildProgram(bench.program, 0, NULL, "-cl-kernel-arg-info", ask_inside_the_build, NULL));
  cl_kernel scale = new_kernel(&bench, "scale"), again = new_kernel(&bench, "scale_again");
  int rounds = 7;
  CHECK(clSetKernelArg(scale, 1, sizeof rounds, &rounds));

  cl_event gate = new_user_event(&bench), written;
  cl_command_queue copies = new_queue(&bench, 0), queue = bench.queue;
  size_t global = COUNT_OF(host), local = 64;
  CHECK(clEnqueueWriteBuffer(copies, bench.cells, CL_FALSE, 0, BYTES, host, 1, &gate, &written));
  CHECK(clEnqueueNDRangeKernel(queue, scale, 1, NULL, &global, &local, 1, &written, NULL));
  CHECK(clEnqueueNDRangeKernel(queue, again, 1, NULL, &global, &local, 0, NULL, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(queue));
  compute_for_ms(150);
  CHECK(clEnqueueReadBuffer(queue, bench.cells, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
  CHECK(clReleaseMemObject(bench.cells));
}

static void *wait_for_good(void *queue) {
  clFinish(queue);
  FAIL("clFinish returned");
}

static void be_killed_while_blocked(const Bench *bench) {
  pthread_t waiter;
  launch_after(bench, new_user_event(bench), NULL);
  launch(bench, 1);
  REQUIRE(pthread_create(&waiter, NULL, wait_for_good, bench->queue) == 0);
  wait_until_other_threads_sleep();
  sleep_ms(100);
  raise(SIGKILL);
}

static void flood(const Bench *bench) {
  for (int round = 0; round < FLOOD_ROUNDS; round++) {
    for (int i = 0; i < FLOOD_CALLS; i++) CHECK(clRetainContext(bench->context));
    launch_and_finish(bench, 1);
  }
}

int main(int argc, char **argv) {
  pthread_setname_np(pthread_self(), "</script><!--\"'");
  Bench bench = open_bench(0);
  bool is_named = argc > 2 && same(argv[1], "named");
  if (is_named) bench.kernel = new_kernel(&bench, argv[2]);
  launch_and_finish(&bench, 3);
  if (is_named) return 0;
  chain(bench);
  REQUIRE(!clCreateKernel(bench.program, "</script><img src=x onerror=alert(1)>", NULL));
  if (argc > 1 && same(argv[1], "killed")) be_killed_while_blocked(&bench);
  if (argc > 1 && same(argv[1], "flood")) flood(&bench);
  return 0;
}
