// checked [cached | again | wait]
// Launches `add` twice, and `shifted` five times, of which only the last reads past its buffer.
// With `again`, that launch is made twice. With `wait`, it ends only when it is made to.
// With `cached`, it first launches a kernel whose program is built from a binary.
#include "captured.h"

static const char SOURCE[] =
    ADD_SOURCE
    "kernel void shifted(global int *out, global const int *in, int shift) {\n"
    "  out[get_global_id(0)] = in[get_global_id(0) + shift];\n"
    "}\n";

static void launch_from_binary(const Bench *bench, cl_mem cells) {
  cl_program program = new_program(bench->context, BUMP_SOURCE);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  size_t size;
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *bytes = malloc(size);
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
  cl_int error;
  program = clCreateProgramWithBinary(bench->context, 1, &bench->device, &size, &bytes, NULL, &error);
  CHECK(error);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel kernel = kernel_of(program, "bump");
  SET(kernel, 0, cells);
  run_after(bench->queue, kernel, CELLS, NULL, NULL);
}

int main(int argc, char **argv) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem out = counting(&bench, 0, CELLS, 0), in = counting(&bench, 0, CELLS + 3, 1);
  if (argc > 1 && same(argv[1], "cached")) launch_from_binary(&bench, out);

  cl_kernel add = adder(&bench, out, in), shifted = kernel_of(bench.program, "shifted");
  for (int i = 0; i < 2; i++) run_after(bench.queue, add, CELLS, NULL, NULL);
  SET(shifted, 0, out);
  SET(shifted, 1, in);
  for (cl_int shift = 0; shift < 5; shift++) {
    SET(shifted, 2, shift);
    run_after(bench.queue, shifted, CELLS, NULL, NULL);
  }
  if (argc > 1 && same(argv[1], "again")) run_after(bench.queue, shifted, CELLS, NULL, NULL);
  CHECK(clFinish(bench.queue));
  say("done");
  while (argc > 1 && same(argv[1], "wait")) pause();
  return 0;
}
