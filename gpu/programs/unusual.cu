// Uses CUDA in the unusual way that its argument names, and prints what it saw.

#include "common.cuh"
#include <cooperative_groups.h>
#include <sys/wait.h>

extern "C" __global__ void together() { cooperative_groups::this_grid().sync(); }
extern "C" __global__ void greet() { printf("from the device\n"); }

// It is constructed before CUDA starts, and so destroyed after ndscope's last pass.
struct Global {
  void *memory = nullptr;
  ~Global() {
    if (memory) steps(1), printf("%d %d\n", cudaDeviceSynchronize(), cudaFree(memory));
  }
} global;

void fork_and_try() {
  void *memory;
  fflush(stdout);
  if (fork() == 0) printf("%s\n", cudaGetErrorName(cudaMalloc(&memory, 8))), exit(0);
  wait(nullptr);
}

void huge_graph() {
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  cudaGraphExec_t runnable = capture(stream, [&] { steps(1000, 0, stream); });
  for (int i = 0; i < 1000; i++) CHECK(cudaGraphLaunch(runnable, stream));
}

int main(int, char **words) {
  std::string how = words[1];
  steps(10);
  CHECK(cudaDeviceSynchronize());
  if (how == "fork") fork_and_try(), steps(10);
  if (how == "global") CHECK(cudaMalloc(&global.memory, 8));
  if (how == "cooperative") CHECK(cudaLaunchCooperativeKernel((void *)together, 8, 64, nullptr));
  if (how == "printf") greet<<<1, 1>>>();
  if (how == "huge-graph") huge_graph();
  if (how == "resets")
    for (int i = 0; i < 3; i++) {
      CHECK(cudaDeviceReset());
      steps(10);
    }
  return cudaDeviceSynchronize();
}
