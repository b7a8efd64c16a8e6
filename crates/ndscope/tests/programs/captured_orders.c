// Launches whose memory changes just before and after them, and launches that end badly.
#include "captured.h"
#include <malloc.h>

// Reading this much takes long enough for the program to get ahead of a careless capture.
enum { COUNT = 5 << 20, BYTES = COUNT * sizeof(int) };

static const char *const SOURCE = ADD_SOURCE
    "kernel void stray(global int *cells, long far) { cells[far] = 1; }\n"
    "kernel void spin(global volatile int *cells) { while (cells[0] == 0) {} }\n";

static void overwrite(cl_command_queue queue, cl_mem buffer, int with, cl_event after, cl_event *event) {
  CHECK(clEnqueueFillBuffer(queue, buffer, &with, sizeof with, 0, BYTES, after ? 1 : 0,
                            after ? &after : NULL, event));
}

// Its input is written behind a user event, and again by another queue as soon as it has ended.
static void gated(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_command_queue other = new_queue(&bench, 0);
  cl_mem sums = counting(&bench, 0, COUNT, 0), terms = counting(&bench, 0, COUNT, 0);
  cl_event gate = new_user_event(&bench), filled, added, cleared;
  overwrite(bench.queue, terms, 5, gate, &filled);
  run_after(bench.queue, adder(&bench, sums, terms), COUNT, filled, &added);
  overwrite(other, terms, 9, added, &cleared);
  CHECK(clFlush(bench.queue));
  CHECK(clFlush(other));
  sleep_ms(50);
  say("waiting %d", status_of(added) > CL_RUNNING);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clWaitForEvents(1, &cleared));
  cl_command_type type;
  CHECK(clGetEventInfo(added, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
  say("type %x", type);
  say_contents(&bench, sums, BYTES);
}

// An earlier command of the queue waits for an event that is set only after the launch has ended.
static void overtaking(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem sums = counting(&bench, 0, COUNT, 0), terms = counting(&bench, 0, COUNT, 3);
  cl_event gate = new_user_event(&bench), added;
  overwrite(bench.queue, new_buffer(&bench, BYTES), 1, gate, NULL);
  run_after(bench.queue, adder(&bench, sums, terms), COUNT, NULL, &added);
  CHECK(clWaitForEvents(1, &added));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  say_contents(&bench, sums, BYTES);
}

static cl_event launched;
static atomic_bool has_called_back;

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *data UNUSED) {
  say("callback for %s with %d", event == launched ? "the launch" : "another event", status);
  has_called_back = true;
}

// Learns of the end in the given way, and at once changes the input through another queue.
static void hasty(char **arguments) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_command_queue other = new_queue(&bench, 0);
  cl_mem sums = counting(&bench, 0, COUNT, 0), terms = counting(&bench, 0, COUNT, 3);
  run_after(bench.queue, adder(&bench, sums, terms), COUNT, NULL, &launched);
  CHECK(clFlush(bench.queue));
  if (same(arguments[0], "callback")) {
    CHECK(clSetEventCallback(launched, CL_COMPLETE, on_end, NULL));
    while (!has_called_back) sleep_ms(0);
  } else if (same(arguments[0], "poll")) {
    while (status_of(launched) != CL_COMPLETE) sleep_ms(0);
  } else {
    CHECK(clWaitForEvents(1, &launched));
  }
  overwrite(other, terms, 9, NULL, NULL);
  CHECK(clFinish(other));
  say_contents(&bench, sums, BYTES);
}

// A launch that the driver turns down, and then as many good ones as the argument says, which the
// program never waits for unless there is a second argument.
static void rejected(char **arguments) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem sums = counting(&bench, 0, CELLS, 0);
  cl_kernel kernel = adder(&bench, sums, counting(&bench, 0, CELLS, 3));
  size_t global = CELLS, local = 1 << 30;
  say("status %d", clEnqueueNDRangeKernel(bench.queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
  for (int i = 0; i < atoi(arguments[0]); i++) run_after(bench.queue, kernel, CELLS, NULL, NULL);
  if (arguments[1]) say_contents(&bench, sums, CELLS * sizeof(int));
}

// Each launch adds numbers from the next argument on. After an x, the kernel subtracts them, as if
// a driver had miscompiled it. Half of the buffer is never written.
static void steps(char **arguments) {
  Bench bench = open_bench_with(NULL, 0);
  // From here on, new memory holds bytes that differ from run to run.
  mallopt(M_PERTURB, getpid() % 255 + 1);
  cl_mem sums = new_buffer(&bench, 2 * CELLS * sizeof(int));
  int zero = 0;
  CHECK(clEnqueueFillBuffer(bench.queue, sums, &zero, 4, 0, CELLS * sizeof(int), 0, NULL, NULL));
  for (; *arguments; arguments++) {
    char source[] = ADD_SOURCE;
    if (strchr(*arguments, 'x')) *strchr(source, '+') = '-';
    bench.program = new_program(bench.context, source);
    CHECK(clBuildProgram(bench.program, 1, &bench.device, "", NULL, NULL));
    cl_mem terms = counting(&bench, CL_MEM_READ_ONLY, CELLS, atoi(*arguments));
    run_after(bench.queue, adder(&bench, sums, terms), CELLS, NULL, NULL);
  }
  say_contents(&bench, sums, CELLS * sizeof(int));
}

static void ends_badly(const char *name, int is_second) {
  forbid_core_dumps();
  Bench bench = open_bench_with(SOURCE, 0);
  cl_kernel kernel = kernel_of(bench.program, name);
  cl_mem cells = counting(&bench, 0, CELLS, 0);
  if (is_second) {
    run_after(bench.queue, adder(&bench, cells, cells), CELLS, NULL, NULL);
    CHECK(clFinish(bench.queue));
  }
  cl_long far = 1LL << 44;
  SET(kernel, 0, cells);
  if (same(name, "stray")) SET(kernel, 1, far);
  run_after(bench.queue, kernel, CELLS, NULL, NULL);
  clFinish(bench.queue);
}

// With any argument, a sound launch comes first.
static void stray(char **arguments) { ends_badly("stray", arguments[0] != NULL); }
static void spin(char **arguments UNUSED) { ends_badly("spin", 0); }

static void lingers(char **arguments UNUSED) {
  rejected((char *[]){"1", "wait"});
  for (;;) sleep_ms(1000);
}

int main(int argc UNUSED, char **argv) {
  const Mode modes[] = {
      {"gated", gated}, {"overtaking", overtaking}, {"hasty", hasty}, {"rejected", rejected},
      {"steps", steps}, {"stray", stray},           {"spin", spin},   {"lingers", lingers},
  };
  return run_mode(modes, COUNT_OF(modes), argv);
}
