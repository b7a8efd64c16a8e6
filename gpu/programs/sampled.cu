// Work whose counters are known. Each argument is a step with a count, such as `stream:200`.
// workloads/opencl_sampled.py takes the same steps, and prints the same.

#include "common.cuh"

#include <chrono>
#include <csignal>
#include <cstring>

const size_t BYTES = 1ul << 30, UPLOAD_BYTES = 1ul << 28;
const int PASSES = 8, TURNS = 65536, GROUP = 256, GROUPS_FOR_A_UNIT = 8;

// Bound by memory: it reads and writes far more than the cache holds.
extern "C" __global__ void stream(const float4 *from, float4 *to) {
  for (int pass = 0; pass < PASSES; pass++)
    for (size_t i = blockIdx.x * GROUP + threadIdx.x; i < BYTES / 16; i += gridDim.x * GROUP) {
      float4 value = from[i];
      value.x += pass;
      to[i] = value;
    }
}

// Bound by arithmetic, with next to no memory.
extern "C" __global__ void crunch(const float4 *from, float4 *to) {
  float4 a = from[threadIdx.x], b = from[threadIdx.x + GROUP];
#pragma unroll 8
  for (int turn = 0; turn < TURNS; turn++) {
    a = {a.x * a.x + 0.1f, a.y * a.y + 0.1f, a.z * a.z + 0.1f, a.w * a.w + 0.1f};
    b = {b.x * b.x + 0.1f, b.y * b.y + 0.1f, b.z * b.z + 0.1f, b.w * b.w + 0.1f};
  }
  to[blockIdx.x * GROUP + threadIdx.x] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

extern "C" __global__ void blink(const float4 *from, float4 *to) { to[threadIdx.x] = from[threadIdx.x]; }

int main(int count, char **words) {
  int units;
  float4 *from, *to;
  char *host = (char *)calloc(1, UPLOAD_BYTES);
  CHECK(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
  CHECK(cudaMalloc(&from, BYTES));
  CHECK(cudaMalloc(&to, BYTES));
  CHECK(cudaMemset(from, 0, BYTES));
  CHECK(cudaDeviceSynchronize());

  auto start = std::chrono::steady_clock::now();
  for (int index = 1; index < count; index++) {
    char step[32];
    int times = 1;
    sscanf(words[index], "%31[^:]:%d", step, &times);
    for (int i = 0; i < times; i++) {
      if (!strcmp(step, "stream")) stream<<<units * GROUPS_FOR_A_UNIT, GROUP>>>(from, to);
      if (!strcmp(step, "crunch")) crunch<<<units * GROUPS_FOR_A_UNIT, GROUP>>>(from, to);
      if (!strcmp(step, "blink")) blink<<<1, GROUP>>>(from, to);
      if (!strcmp(step, "upload")) CHECK(cudaMemcpy(to, host, UPLOAD_BYTES, cudaMemcpyHostToDevice));
      if (!strcmp(step, "pause")) pause_ms(1);
      if (!strcmp(step, "kill")) raise(SIGKILL);
    }
    CHECK(cudaDeviceSynchronize());
  }
  std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
  printf("{\"loop_ns\": %ld, \"stream_bytes\": %zu}\n", (long)taken.count(), PASSES * BYTES);
}
