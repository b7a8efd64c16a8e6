// Runs a 20 ms kernel through CUDA and one through OpenCL in turns, five times, on the same GPU.

#include "common.cuh"
#include <dlfcn.h>

// The toolkit may lack OpenCL's headers, and all of these arguments fit a register.
template <typename... Arguments> long cl(const char *name, Arguments... arguments) {
  static void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  CHECK(!loader);
  return ((long (*)(Arguments...))dlsym(loader, name))(arguments...);
}

const char *SOURCE = "kernel void turn() { long start, now;"
                     "  asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(start));"
                     "  do asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now));"
                     "  while (now - start < 20000000); }";

int main() {
  const long GPU = 4, NONE = 0, ONE = 1;
  long platforms[8] = {}, device = 0;
  CHECK(cl("clGetPlatformIDs", 8, platforms, NONE));
  for (long platform : platforms)
    if (platform && !device) cl("clGetDeviceIDs", platform, GPU, 1, &device, NONE);
  CHECK(!device);
  long context = cl("clCreateContext", NONE, 1, &device, NONE, NONE, NONE);
  long queue = cl("clCreateCommandQueue", context, device, NONE, NONE);
  long program = cl("clCreateProgramWithSource", context, 1, &SOURCE, NONE, NONE);
  CHECK(cl("clBuildProgram", program, 0, NONE, "", NONE, NONE));
  long kernel = cl("clCreateKernel", program, "turn", NONE);
  for (int round = 0; round < 5; round++) {
    CHECK(cl("clEnqueueNDRangeKernel", queue, kernel, 1, NONE, &ONE, NONE, 0, NONE, NONE));
    CHECK(cl("clFinish", queue));
    steps(1, 20 * MS);
    CHECK(cudaDeviceSynchronize());
  }
}
