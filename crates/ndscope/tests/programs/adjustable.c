// Two kernels, of which one does a chosen amount of work: adjustable PERCENT LAUNCHES [NAME]
//
// NAME replaces that kernel's, which is `adjusted`.
#include "common.h"

static const char SOURCE[] =
    "float stir(float v, int times) { for (int i = 0; i < times; i++) v = v * (1.0f - v) * 3.5f; return v; }\n"
    "kernel void steady(global float *c, int times) { c[get_global_id(0)] = stir(0.5f, times); }\n"
    "kernel void NAME(global float *c, int times) { c[get_global_id(0)] = stir(0.25f, times); }\n";

int main(int count, char **words) {
  REQUIRE(count >= 3);
  Bench bench = open_bench(0);
  bool is_gpu = device_has(bench.device, CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU);
  size_t items = is_gpu ? 1 << 20 : 1 << 10, group = 64;
  const char *names[] = {"steady", count > 3 ? words[3] : "adjusted"};
  cl_int times[] = {500, 5 * atoi(words[1])};
  char options[128];
  snprintf(options, sizeof options, "-DNAME=%s", names[1]);
  bench.program = new_program(bench.context, SOURCE);
  CHECK(clBuildProgram(bench.program, 1, &bench.device, options, NULL, NULL));
  bench.cells = new_buffer(&bench, items * sizeof(float));
  float *host = calloc(items, sizeof(float));

  cl_kernel kernels[2];
  for (int i = 0; i < 2; i++) {
    kernels[i] = new_kernel(&bench, names[i]);
    CHECK(clSetKernelArg(kernels[i], 1, sizeof times[i], &times[i]));
  }
  for (int round = 0; round < atoi(words[2]); round++) {
    CHECK(clEnqueueWriteBuffer(bench.queue, bench.cells, CL_FALSE, 0, items * sizeof(float), host, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) CHECK(clEnqueueNDRangeKernel(bench.queue, kernels[i], 1, NULL, &items, &group, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(bench.queue, bench.cells, CL_TRUE, 0, items * sizeof(float), host, 0, NULL, NULL));
  }
}
