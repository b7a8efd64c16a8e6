// Programs for the debugger. They say what they are about to launch, and that they have.
#include "captured.h"

static const char *const SOURCE =
    "kernel void grow(global int *cells, int by) {\n"
    "  int old = cells[get_global_id(0)];\n"
    "  cells[get_global_id(0)] = old + by;\n"
    "}\n"
    "kernel void twice(global int *cells, int by) {\n"
    "  cells[get_global_id(0)] *= 2;\n"
    "}\n"
    "kernel void stray(global int *cells, int by) {\n"
    "  long far = (long)by << 44;\n"
    "  cells[far] = 1;\n"
    "}\n"
    "kernel void spin(global volatile int *cells, int by) {\n"
    "  int turns = 0;\n"
    "  while (cells[0] == 0)\n"
    "    turns += by;\n"
    "  cells[1] = turns;\n"
    "}\n";

static Bench bench;
static cl_mem cells;

static void prepare(const char *source) {
  forbid_core_dumps();
  say("pid %d", getpid());
  bench = open_bench_with(source, 0);
  cells = counting(&bench, 0, CELLS, 0);
}

static void launch_by(const char *name, int by, cl_event after) {
  cl_kernel kernel = kernel_of(bench.program, name);
  SET(kernel, 0, cells);
  SET(kernel, 1, by);
  say("launching %s by %d", name, by);
  run_after(bench.queue, kernel, CELLS, after, NULL);
  say("launched %s by %d", name, by);
}

static void say_last_cell(void) {
  int last;
  CHECK(clEnqueueReadBuffer(bench.queue, cells, CL_TRUE, (CELLS - 1) * sizeof last, sizeof last,
                            &last, 0, NULL, NULL));
  say("last cell %d", last);
}

// Launches the kernels that are named, the first by 1, the second by 2 and so on.
static void launch_all(char **names) {
  for (int i = 0; names[i]; i++) launch_by(names[i], i + 1, NULL);
  say_last_cell();
}

static void named(char **arguments) {
  prepare(SOURCE);
  launch_all(arguments);
}

// Likewise, from the source on stdin.
static void piped(char **arguments) {
  static char source[4096];
  say("read %zu bytes", fread(source, 1, sizeof source - 1, stdin));
  prepare(source);
  launch_all(arguments);
}

// Likewise, from the program's own binary.
static void binary(char **arguments) {
  prepare(SOURCE);
  size_t size;
  CHECK(clGetProgramInfo(bench.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *code = malloc(size);
  CHECK(clGetProgramInfo(bench.program, CL_PROGRAM_BINARIES, sizeof code, &code, NULL));
  cl_int error;
  bench.program =
      clCreateProgramWithBinary(bench.context, 1, &bench.device, &size, &code, NULL, &error);
  CHECK(error);
  CHECK(clBuildProgram(bench.program, 1, &bench.device, "", NULL, NULL));
  launch_all(arguments);
}

static atomic_bool has_called_back;

static void CL_CALLBACK launch_third(cl_event event UNUSED, cl_int status UNUSED,
                                     void *data UNUSED) {
  launch_by("grow", 3, NULL);
  has_called_back = true;
}

static void *launch_fourth(void *data UNUSED) {
  launch_by("grow", 4, NULL);
  return NULL;
}

// Two launches wait for a user event, a callback makes the third, and a thread the fourth.
static void indirect(char **arguments UNUSED) {
  prepare(SOURCE);
  cl_event gate = new_user_event(&bench), marker;
  launch_by("grow", 1, gate);
  launch_by("grow", 2, NULL);
  CHECK(clEnqueueMarkerWithWaitList(bench.queue, 0, NULL, &marker));
  CHECK(clSetEventCallback(marker, CL_COMPLETE, launch_third, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFlush(bench.queue));
  while (!has_called_back) sleep_ms(1);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, launch_fourth, NULL) == 0);
  pthread_join(thread, NULL);
  say_last_cell();
}

// The first launch lacks its arguments, and the second has too large a group.
static void mistaken(char **arguments UNUSED) {
  prepare(SOURCE);
  cl_kernel kernel = kernel_of(bench.program, "grow");
  size_t global = CELLS, local = 1 << 30;
  say("status %d", clEnqueueTask(bench.queue, kernel, 0, NULL, NULL));
  int by = 1;
  SET(kernel, 0, cells);
  SET(kernel, 1, by);
  say("status %d",
      clEnqueueNDRangeKernel(bench.queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
  launch_by("grow", 2, NULL);
  say_last_cell();
}

int main(int argc UNUSED, char **argv) {
  const Mode modes[] = {{"named", named},       {"piped", piped},      {"binary", binary},
                        {"indirect", indirect}, {"mistaken", mistaken}};
  return run_mode(modes, COUNT_OF(modes), argv);
}
