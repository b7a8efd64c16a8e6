// Launches around which reading the memory could hang the program, or let it get ahead.
#include "captured.h"
#include <pthread.h>

enum { BYTES = CELLS * sizeof(int), LARGE = 1 << 20 };

static Bench bench;
static cl_mem sums, terms;
static cl_kernel kernel;

static void prepare(size_t count) {
  bench = open_bench_with(ADD_SOURCE, 0);
  sums = counting(&bench, 0, count, 0), terms = counting(&bench, 0, count, 3);
  kernel = adder(&bench, sums, terms);
}

static void add_and_say(void) {
  run_after(bench.queue, kernel, CELLS, NULL, NULL);
  say_contents(&bench, sums, BYTES);
}

// The driver turns down a launch that names an event which is never set.
static void abandoned(char **arguments UNUSED) {
  prepare(CELLS);
  cl_event never = new_user_event(&bench);
  size_t global = CELLS, local = 1 << 30;
  say("status %d", clEnqueueNDRangeKernel(bench.queue, kernel, 1, NULL, &global, &local, 1, &never, NULL));
  add_and_say();
}

// More launches wait behind one event than ndscope keeps slots for.
static void backlog(char **arguments UNUSED) {
  prepare(CELLS);
  cl_event gate = new_user_event(&bench);
  for (int i = 0; i < 360; i++) run_after(bench.queue, kernel, CELLS, i ? NULL : gate, NULL);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  say_contents(&bench, sums, BYTES);
}

static atomic_bool is_over;

static void CL_CALLBACK allocate(cl_event event UNUSED, cl_int status UNUSED, void *data UNUSED) {
  CHECK(clReleaseMemObject(new_buffer(&bench, BYTES)));
  is_over = true;
}

static void allocating_callback(char **arguments UNUSED) {
  prepare(CELLS);
  cl_event gate = new_user_event(&bench), added;
  run_after(bench.queue, kernel, CELLS, gate, &added);
  CHECK(clSetEventCallback(added, CL_COMPLETE, allocate, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFlush(bench.queue));
  while (!is_over) sleep_ms(1);
  say_contents(&bench, sums, BYTES);
}

static void *overwrite_again_and_again(void *queue) {
  for (int with = 0; !is_over; with++) {
    CHECK(clEnqueueFillBuffer(queue, terms, &with, sizeof with, 0, LARGE * sizeof with, 0, NULL, NULL));
    CHECK(clFinish(queue));
  }
  return NULL;
}

// Another thread keeps changing the input through the same queue.
static void rival(char **arguments UNUSED) {
  prepare(LARGE);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, overwrite_again_and_again, bench.queue) == 0);
  for (int i = 0; i < 3; i++) run_after(bench.queue, kernel, LARGE, NULL, NULL);
  CHECK(clFinish(bench.queue));
  is_over = true;
  pthread_join(thread, NULL);
}

// The only launch comes from an exit handler that is older than ndscope's.
static void exiting(char **arguments UNUSED) {
  atexit(add_and_say);
  prepare(CELLS);
  // PoCL's compiler does not outlive the exit handlers, so the kernel is compiled now.
  add_and_say();
}

// The driver refuses a second build, since the program has a kernel.
static void rebuilt(char **arguments UNUSED) {
  prepare(CELLS);
  say("status %d", clBuildProgram(bench.program, 0, NULL, "-Dterms=sums", NULL, NULL));
  add_and_say();
}

int main(int argc UNUSED, char **argv) {
  const Mode modes[] = {
      {"abandoned", abandoned}, {"backlog", backlog}, {"allocating-callback", allocating_callback},
      {"rival", rival},         {"exiting", exiting}, {"rebuilt", rebuilt},
  };
  return run_mode(modes, COUNT_OF(modes), argv);
}
