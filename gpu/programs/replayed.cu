// Kernels that show whether a replay was undone: each adds 1 to every kind of memory. The argument
// is `alone`, `threads` for a second thread that works meanwhile, `cooperative`, `crowded` to take
// most of the GPU's memory first, or `refused` for a launch with too large a block before it.
#include "common.cuh"

#include <atomic>
#include <cstring>
#include <thread>

__device__ int variable;

template <int Step> __global__ void add(int *pinned, int *managed, int *pooled, int *plain) {
  *pinned += Step, *managed += Step, *pooled += Step, variable += Step;
  plain[0] += Step, plain[1] = *pooled, plain[2] = variable;
}

__global__ void tick(int *count) { ++*count; }

int main(int, char **words) {
  std::string mode = words[1];
  int *pinned, *managed, *pooled, *plain, *ticks, host[3], ticked = 0, counted = 0;
  size_t free, all;
  void *ballast;
  CHECK(cudaMemGetInfo(&free, &all));
  if (mode == "crowded") CHECK(cudaMalloc(&ballast, free / 10 * 6));
  CHECK(cudaMallocHost(&pinned, 4));
  CHECK(cudaMallocManaged(&managed, 4));
  CHECK(cudaMallocAsync(&pooled, 4, 0));
  CHECK(cudaMalloc(&plain, sizeof host));
  CHECK(cudaMalloc(&ticks, 4));
  CHECK(cudaMemset(pooled, 0, 4));
  CHECK(cudaMemset(plain, 0, sizeof host));
  CHECK(cudaMemset(ticks, 0, 4));
  *pinned = *managed = 0;

  std::atomic<bool> is_done{mode != "threads"};
  std::thread other([&] {
    for (; !is_done; ticked++) {
      tick<<<1, 1, 0, cudaStreamPerThread>>>(ticks);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    }
  });
  void *arguments[] = {&pinned, &managed, &pooled, &plain};
  int refusal = mode == "refused" ? cudaLaunchKernel((void *)add<2>, 1, dim3(1024, 2), arguments) : 0;
  for (int launch = 0; launch < 3; launch++) {
    pause_ms(20);
    if (mode == "cooperative") {
      CHECK(cudaLaunchCooperativeKernel((void *)add<1>, 1, 1, arguments));
    } else {
      CHECK(cudaLaunchKernel((void *)add<1>, 1, 1, arguments));
    }
  }
  is_done = true;
  other.join();
  CHECK(cudaMemcpy(host, plain, sizeof host, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(&counted, ticks, 4, cudaMemcpyDeviceToHost));
  printf("{\"sums\": [%d, %d, %d, %d, %d], \"lost\": %d, \"refusal\": %d}\n", *pinned, *managed,
         host[0], host[1], host[2], ticked - counted, refusal);
}
