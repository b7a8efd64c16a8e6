// What the CUDA test programs share. Every kernel here ends by itself within seconds.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

#define CHECK(call)                                                          \
  do {                                                                       \
    int status = (int)(call);                                                \
    if (status != 0) {                                                       \
      fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, status); \
      _exit(70);                                                             \
    }                                                                        \
  } while (0)

const long US = 1000, MS = 1000 * US;

__device__ inline void busy_for(long ns) {
  long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < ns);
}

// Counts itself in `finished`, if that is given.
extern "C" __global__ void step(long ns, volatile int *finished) {
  busy_for(ns);
  if (finished) *finished = *finished + 1;
}

extern "C" __global__ void linger(long ns) { busy_for(ns); }

inline void steps(int count, long ns = 10 * US, cudaStream_t stream = 0) {
  for (int i = 0; i < count; i++) step<<<1, 1, 0, stream>>>(ns, nullptr);
}

// A graph of the work that `enqueue` puts on `stream`, ready to launch.
template <typename Enqueue> cudaGraphExec_t capture(cudaStream_t stream, Enqueue enqueue) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph, 0));
  return runnable;
}

// Loading a kernel on its first launch would wait for those that are running.
inline void load_kernels() {
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, step));
  CHECK(cudaFuncGetAttributes(&attributes, linger));
}

inline void pause_ms(int ms) { usleep(1000 * ms); }
