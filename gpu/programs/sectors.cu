// Launches each kernel of workloads/sectors.cl once, as CUDA, for ncu to count its sectors.
#include "common.cuh"

#define __kernel extern "C" __global__
#define __global
#define get_group_id(axis) (axis ? blockIdx.y : blockIdx.x)
#define get_local_id(axis) (axis ? threadIdx.y : threadIdx.x)
#include "../workloads/sectors.cl"

int main() {
  const size_t size = 32 * SIDE * SIDE * sizeof(float);
  float *in, *out;
  CHECK(cudaMalloc(&in, size));
  CHECK(cudaMalloc(&out, size));
  CHECK(cudaMemset(in, 0, size));
  void (*const kernels[])(const float *, float *) = {
      coalesced, shifted, strided, broadcast, vectors, bytes, transposed, gathered, guarded, looped};
  void *arguments[] = {&in, &out};
  for (auto kernel : kernels)
    CHECK(cudaLaunchKernel((const void *)kernel, dim3(SIDE / 16, SIDE / 16), dim3(16, 16), arguments, 0, 0));
  CHECK(cudaDeviceSynchronize());
}
