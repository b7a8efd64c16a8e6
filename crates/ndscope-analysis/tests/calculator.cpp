// For each line of a device's and a launch's figures, prints the blocks that NVIDIA's calculator
// fits on a multiprocessor.

#include <cstdio>
#include <cuda_occupancy.h>

int main() {
  cudaOccDeviceProp device;
  cudaOccFuncAttributes kernel;
  cudaOccDeviceState state;
  cudaOccResult result;
  device.maxThreadsPerBlock = kernel.maxThreadsPerBlock = 1024;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32, device.numSms = 1, device.sharedMemPerBlock = 48 << 10;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.numBlockBarriers = 1;
  int threads;
  while (scanf("%d %d %d %zu %zu %d %d %zu %d", &device.computeMajor, &device.computeMinor,
               &device.maxThreadsPerMultiprocessor, &device.sharedMemPerMultiprocessor,
               &device.reservedSharedMemPerBlock, &threads, &kernel.numRegs, &kernel.maxDynamicSharedSizeBytes,
               &state.carveoutConfig) == 9) {
    device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads,
                                                kernel.maxDynamicSharedSizeBytes))
      return 1;
    printf("%d\n", result.activeBlocksPerMultiprocessor);
  }
}
