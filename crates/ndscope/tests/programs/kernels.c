// kernels
// Launches `even` and `odd` in turns, 64 times each, and `tiled` (1 KiB of local memory) once.
// `even` is launched through two kernel objects, one of them from clCreateKernelsInProgram.
#include "common.h"

static const char SOURCE[] =
    "kernel void even(global int *cells) { cells[get_global_id(0)] += 2; }\n"
    "kernel void odd(global int *cells) { cells[get_global_id(0)] += 1; }\n"
    "kernel void tiled(global int *cells) {\n"
    "  local int tile[256];\n"
    "  tile[get_local_id(0)] = cells[get_global_id(0)];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  cells[get_global_id(0)] = tile[cells[0] & 255];\n"
    "}\n";

static void launch_once(Bench bench, cl_kernel kernel) {
  bench.kernel = kernel;
  launch(&bench, 1);
}

static cl_kernel kernel_from_all(const Bench *bench, const char *wanted) {
  cl_kernel kernels[3], found = NULL;
  CHECK(clCreateKernelsInProgram(bench->program, COUNT_OF(kernels), kernels, NULL));
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    char name[16];
    CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
    if (same(name, wanted)) found = kernels[i];
    else CHECK(clReleaseKernel(kernels[i]));
  }
  CHECK(clSetKernelArg(found, 0, sizeof bench->cells, &bench->cells));
  return found;
}

int main(void) {
  Bench bench = open_bench(0);
  CHECK(clReleaseProgram(bench.program));
  bench.program = new_program(bench.context, SOURCE);
  CHECK(clBuildProgram(bench.program, 0, NULL, "-cl-mad-enable", NULL, NULL));

  cl_kernel even[] = {new_kernel(&bench, "even"), kernel_from_all(&bench, "even")};
  cl_kernel odd = new_kernel(&bench, "odd");
  for (int i = 0; i < 64; i++) {
    launch_once(bench, even[i / 32]);
    launch_once(bench, odd);
  }
  CHECK(clReleaseKernel(even[0]));
  CHECK(clReleaseKernel(even[1]));
  CHECK(clReleaseKernel(odd));
  CHECK(clFinish(bench.queue));

  // Likely to get the address of a kernel that is gone.
  cl_kernel tiled = new_kernel(&bench, "tiled");
  launch_once(bench, tiled);
  CHECK(clFinish(bench.queue));
  CHECK(clReleaseKernel(tiled));
  close_bench(&bench);
  return 0;
}
