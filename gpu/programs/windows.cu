// Launches `step` inside the part that a flag of `ndscope run` chooses, and `linger` outside it.

#include "common.cuh"
#include <chrono>
#include <cuda_profiler_api.h>

void by_profiler_calls() {
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  cudaGraphExec_t runnable = capture(stream, [&] { steps(5, 1 * MS, stream); });
  CHECK(cudaGraphLaunch(runnable, stream));
  for (int round = 0; round < 2; round++) {
    linger<<<1, 1>>>(1 * MS);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStart());
    steps(10, 1 * MS);
    CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaProfilerStop());
    linger<<<1, 1>>>(1 * MS);
  }
}

// Launches one `step` every 10 ms or so, for this long.
void by_time(double seconds) {
  auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  int launches = 0;
  for (; std::chrono::steady_clock::now() < end; launches++) steps(1), pause_ms(10);
  printf("%d\n", launches);
}

int main(int count, char **words) {
  load_kernels();
  count > 1 ? by_time(atof(words[1])) : by_profiler_calls();
  CHECK(cudaDeviceSynchronize());
}
