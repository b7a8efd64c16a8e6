// One launch of `add` from each kind of program.
#include "captured.h"
#include <sys/stat.h>

static char *contents_of(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  REQUIRE(file);
  char *contents = calloc(1, 1 << 20);
  *size = fread(contents, 1, (1 << 20) - 1, file);
  fclose(file);
  return contents;
}

static void run_add(Bench *bench) {
  cl_mem sums = counting(bench, 0, CELLS, 0);
  run_after(bench->queue, adder(bench, sums, counting(bench, 0, CELLS, 3)), CELLS, NULL, NULL);
  say_contents(bench, sums, CELLS * sizeof(int));
}

// The file that KERNEL_FILE or the first argument names, behind a line of the program's own.
static void file(char **arguments) {
  Bench bench = open_bench_with(NULL, 0);
  size_t size;
  const char *path = getenv("KERNEL_FILE") ? getenv("KERNEL_FILE") : arguments[0];
  const char *parts[] = {"#define FACTOR 3\n", contents_of(path, &size)};
  cl_int error;
  bench.program = clCreateProgramWithSource(bench.context, 2, parts, NULL, &error);
  CHECK(error);
  CHECK(clBuildProgram(bench.program, 0, NULL, "-I headers", NULL, NULL));
  run_add(&bench);
}

// Two parts. One has an embedded header, and the other one on disk that is gone after the build.
static void linked(char **arguments UNUSED) {
  Bench bench = open_bench_with(NULL, 0);
  mkdir("passing", 0700);
  FILE *passing = fopen("passing/bonus.h", "w");
  REQUIRE(passing && fputs("#define BONUS 11\n", passing) >= 0 && fclose(passing) == 0);
  cl_program header = new_program(bench.context, "int scaled(int value);\n");
  const char *name = "lib/scaled.h";
  cl_program parts[] = {
      new_program(bench.context,
                  "#include \"lib/scaled.h\"\n"
                  "kernel void add(global int *sums, global const int *terms) {\n"
                  "  sums[get_global_id(0)] += scaled(terms[get_global_id(0)]);\n"
                  "}\n"),
      new_program(bench.context,
                  "#include \"bonus.h\"\nint scaled(int value) { return value * FACTOR + BONUS; }\n"),
  };
  CHECK(clCompileProgram(parts[0], 0, NULL, NULL, 1, &header, &name, NULL, NULL));
  CHECK(clCompileProgram(parts[1], 0, NULL, "-I passing -DFACTOR=7", 0, NULL, NULL, NULL, NULL));
  REQUIRE(unlink("passing/bonus.h") == 0 && rmdir("passing") == 0);
  cl_int error;
  bench.program = clLinkProgram(bench.context, 0, NULL, NULL, 2, parts, NULL, NULL, &error);
  CHECK(error);
  for (int i = 0; i < 2; i++) CHECK(clReleaseProgram(parts[i]));
  run_add(&bench);
}

static void binary(char **arguments UNUSED) {
  Bench bench = open_bench_with(ADD_SOURCE, 0);
  size_t size;
  CHECK(clGetProgramInfo(bench.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *bytes = malloc(size);
  CHECK(clGetProgramInfo(bench.program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
  cl_int error;
  bench.program = clCreateProgramWithBinary(bench.context, 1, &bench.device, &size, &bytes, NULL, &error);
  CHECK(error);
  CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
  run_add(&bench);
}

static void spirv(char **arguments) {
  Bench bench = open_bench_with(NULL, 0);
  size_t size;
  const char *module = contents_of(arguments[0], &size);
  cl_int error;
  bench.program = clCreateProgramWithIL(bench.context, module, size, &error);
  CHECK(error);
  CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
  run_add(&bench);
}

static cl_kernel newer_kernel(Bench *bench, const char *source) {
  bench->program = new_program(bench->context, source);
  CHECK(clBuildProgram(bench->program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
  return kernel_of(bench->program, "send");
}

static void with_pipe(char **arguments UNUSED) {
  Bench bench = open_bench_with(NULL, 0);
  cl_kernel kernel = newer_kernel(
      &bench, "kernel void send(write_only pipe int out) { int one = 1; write_pipe(out, &one); }");
  cl_int error;
  cl_mem pipe = clCreatePipe(bench.context, 0, sizeof(int), CELLS, NULL, &error);
  CHECK(error);
  SET(kernel, 0, pipe);
  run_after(bench.queue, kernel, CELLS, NULL, NULL);
  say("status %d", clFinish(bench.queue));
}

static void nested(char **arguments UNUSED) {
  Bench bench = open_bench_with(NULL, 0);
  cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES,
      CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  REQUIRE(clCreateCommandQueueWithProperties(bench.context, bench.device, properties, NULL));
  cl_kernel kernel = newer_kernel(&bench,
      "kernel void send(global int *cells) {\n"
      "  if (get_global_id(0) == 0)\n"
      "    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ cells[0] = 9; });\n"
      "}\n");
  cl_mem cells = counting(&bench, 0, CELLS, 0);
  SET(kernel, 0, cells);
  run_after(bench.queue, kernel, CELLS, NULL, NULL);
  say_contents(&bench, cells, CELLS * sizeof(int));
}

int main(int argc UNUSED, char **argv) {
  const Mode modes[] = {{"file", file},   {"linked", linked},  {"binary", binary},
                        {"spirv", spirv}, {"pipe", with_pipe}, {"nested", nested}};
  return run_mode(modes, COUNT_OF(modes), argv);
}
