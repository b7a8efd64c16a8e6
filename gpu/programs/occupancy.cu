// Launches kernels over a sweep of registers, block sizes, shared memory and carveouts, and prints
// the driver's occupancy for each: name, block, dynamic bytes, registers, static bytes, carveout,
// blocks a multiprocessor.

#include "common.cuh"
#include <cuda.h>

// Wants more registers than any limit gives it. It does nothing while `values` is null.
template <int REGISTERS, int STATIC_FLOATS, int CARVEOUT>
__global__ void __maxnreg__(REGISTERS) hungry(float *values) {
  __shared__ float fixed[STATIC_FLOATS];
  if (!values) return;
  const int HELD = REGISTERS - 8;
  float held[HELD];
#pragma unroll
  for (int i = 0; i < HELD; i++) held[i] = ((volatile float *)values)[i];
  fixed[threadIdx.x % STATIC_FLOATS] = held[0];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < HELD; i++) ((volatile float *)values)[i] = held[HELD - 1 - i] * fixed[i % STATIC_FLOATS];
}

template <int REGISTERS, int STATIC_FLOATS, int CARVEOUT = -1> void sweep() {
  auto kernel = hungry<REGISTERS, STATIC_FLOATS, CARVEOUT>;
  cudaFuncAttributes has;
  CUfunction function;
  const char *name;
  int most;
  CHECK(cudaFuncGetAttributes(&has, kernel));
  CHECK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  most -= has.sharedSizeBytes;
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, CARVEOUT));
  CHECK(cudaGetFuncBySymbol(&function, (void *)kernel));
  CHECK(cuFuncGetName(&name, function));
  for (int block : {1, 32, 33, 64, 96, 128, 160, 224, 256, 320, 384, 512, 640, 768, 992, 1024})
    for (int dynamic : {0, 100, 6000, 7168, 7169, 13000, 31000, 49152, 76000, 115000, most}) {
      if (block > has.maxThreadsPerBlock || dynamic > most) continue;
      int blocks;
      CHECK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, block, dynamic));
      kernel<<<1, block, dynamic>>>(nullptr);
      CHECK(cudaGetLastError());
      printf("%s %d %d %d %zu %d %d\n", name, block, dynamic, has.numRegs, has.sharedSizeBytes, CARVEOUT, blocks);
    }
}

int main() {
  sweep<24, 1>(), sweep<32, 1>(), sweep<33, 1>(), sweep<40, 250>(), sweep<48, 1>(), sweep<56, 1>();
  sweep<64, 1000>(), sweep<72, 1>(), sweep<80, 1>(), sweep<96, 5000>(), sweep<104, 1>();
  sweep<128, 1>(), sweep<129, 1>(), sweep<168, 12000>(), sweep<200, 1>(), sweep<255, 1>();
  sweep<32, 1, 0>(), sweep<32, 1, 10>(), sweep<32, 250, 25>(), sweep<32, 1, 50>(), sweep<32, 1, 100>();
  CHECK(cudaDeviceSynchronize());
}
