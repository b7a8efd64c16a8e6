// One of each thing that ndscope records, in known numbers. It prints what it computed.

#include "common.cuh"
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <vector>

const int N = 1 << 18;
const size_t BYTES = N * sizeof(float), MIB = 1 << 20;

namespace demo {
template <typename T> __global__ void scale(T *values, T factor) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
} // namespace demo

__global__ void staged(float *values) {
  __shared__ float fixed[256];
  extern __shared__ float asked[];
  int at = threadIdx.y * 32 + threadIdx.x;
  fixed[at] = values[at];
  asked[at] = 1;
  __syncthreads();
  if (blockIdx.x + blockIdx.y == 0) values[N - 1 - at] = fixed[255 - at] + asked[255 - at];
}

void work(float *device, float *pinned, cudaStream_t stream) {
  std::vector<float> pageable(N, 1.0f);
  double *wide;
  CHECK(cudaMalloc(&wide, 2 * BYTES));
  CHECK(cudaMemset(wide, 0, 2 * BYTES));
  CHECK(cudaMemcpy(device, pageable.data(), BYTES, cudaMemcpyHostToDevice));

  nvtxRangePushA("outer");
  nvtxRangePushA("inner");
  for (int i = 0; i < 3; i++) demo::scale<<<N / 256, 256>>>(device, 2.0f);
  nvtxRangePop();
  demo::scale<<<N / 128, 128>>>(wide, 2.0);
  nvtxRangePop();
  staged<<<dim3(4, 2), dim3(32, 8), 2048>>>(device);
  CHECK(cudaMemcpy(wide, device, BYTES, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpyAsync(pinned, device, BYTES, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFree(wide));
}

void graph(cudaStream_t stream) {
  cudaGraphExec_t runnable = capture(stream, [&] {
    steps(2, 50 * US, stream);
    // Long enough for ndscope's thread to collect in the middle of the capture.
    pause_ms(70);
  });
  for (int i = 0; i < 5; i++) CHECK(cudaGraphLaunch(runnable, stream));
  CHECK(cudaStreamSynchronize(stream));
}

// 64 MiB and a little more at once, and none of it is leaked.
void other_memory(cudaStream_t stream) {
  void *pooled, *managed, *pitched;
  size_t pitch;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CHECK(cudaMallocAsync(&pooled, 16 * MIB, stream));
  CHECK(cudaMallocManaged(&managed, 8 * MIB));
  CHECK(cudaMallocPitch(&pitched, &pitch, 4096, 1024));
  CHECK(cudaMallocArray(&array, &format, 1024, 1024));

  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle physical;
  CUdeviceptr place;
  CHECK(cuMemAddressReserve(&place, 16 * MIB, 0, 0, 0));
  CHECK(cuMemCreate(&physical, 16 * MIB, &properties, 0));
  CHECK(cuMemMap(place, 16 * MIB, 0, physical, 0));
  CHECK(cuMemRelease(physical));
  void *while_mapped;
  CHECK(cudaMalloc(&while_mapped, 16 * MIB));

  CHECK(cuMemUnmap(place, 16 * MIB));
  CHECK(cudaFree(while_mapped));
  CHECK(cudaFreeArray(array));
  CHECK(cudaFree(pitched));
  CHECK(cudaFree(managed));
  CHECK(cudaFreeAsync(pooled, stream));
}

void mistakes(float *device) {
  void *lost;
  demo::scale<<<1, 4096>>>(device, 2.0f); // site: launch
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  printf("%s\n", cudaGetErrorName(cudaMalloc(&lost, 1ull << 50))); // site: huge
  CHECK(cudaMalloc(&lost, 4096)); // site: leak
}

int main(int count, char **words) {
  float *device, *pinned;
  cudaStream_t stream;
  CHECK(cudaMalloc(&device, BYTES));
  CHECK(cudaMallocHost(&pinned, BYTES));
  CHECK(cudaStreamCreate(&stream));
  work(device, pinned, stream);
  graph(stream);
  other_memory(stream);
  mistakes(device);
  printf("%g %g\n", pinned[0], pinned[N - 1]);
  if (count > 1 && std::string(words[1]) == "reset") return cudaDeviceReset();
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFreeHost(pinned));
  CHECK(cudaFree(device));
}
