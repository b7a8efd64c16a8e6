// One flaw of speed, or its fixed twin: flaws FINDING flawed|fixed
//
// Both give the same result. Prints that and the time of the work as JSON.
#include <chrono>
#include <cstring>
#include <map>
#include <vector>

#include "common.cuh"

const int ALL = 1 << 22, BYTES = ALL * sizeof(float);

extern "C" __global__ void add(float *cells) { cells[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

extern "C" __global__ void add_table(float *cells, const float *table) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  cells[at] += table[at];
}

extern "C" __global__ void stir(float *cells, int count, int times) {
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
    float value = cells[at];
    for (int i = 0; i < times; i++) value = value * (1 - value) * 3.5f;
    cells[at] = value;
  }
}

// Its time is the latency of loads that depend on each other.
extern "C" __global__ void chase(float *cells, const int *next) {
  int first = blockIdx.x * blockDim.x + threadIdx.x, at = first;
  for (int i = 0; i < 16; i++) at = next[at];
  cells[first] += at % 2;
}

float *cells;
std::vector<float> host(ALL);
std::chrono::steady_clock::time_point started;

void start() {
  CHECK(cudaDeviceSynchronize());
  started = std::chrono::steady_clock::now();
}

template <typename T = float> T *on_device() {
  T *memory;
  CHECK(cudaMalloc(&memory, BYTES));
  return memory;
}

float *pinned() {
  float *memory;
  CHECK(cudaMallocHost(&memory, BYTES));
  return (float *)memcpy(memory, host.data(), BYTES);
}

// The host prepares each batch only once the one before it is done.
void device_starved(bool fixed) {
  for (int round = 0; round < 100; round++) {
    stir<<<ALL / 256, 256>>>(cells, ALL, 8000);
    if (!fixed) CHECK(cudaDeviceSynchronize());
    for (auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(1500); std::chrono::steady_clock::now() < until;) {}
    if (fixed) CHECK(cudaDeviceSynchronize());
  }
}

void wait_after_every_launch(bool fixed) {
  for (int round = 0; round < 8000; round++) {
    add<<<ALL / 256, 256>>>(cells);  // site: each
    if (!fixed) CHECK(cudaDeviceSynchronize());  // site: wait
  }
}

void tiny_launches(bool fixed) {
  int items = fixed ? ALL : 128;
  for (int first = 0; first < ALL; first += items) add<<<items / 128, 128>>>(cells + first);
}

void small_transfers(bool fixed) {
  int all = ALL / 4, items = fixed ? all : 128;
  for (int at = 0; at < all; at += items) CHECK(cudaMemcpy(cells + at, &host[at], items * sizeof(float), cudaMemcpyHostToDevice));
  add<<<ALL / 256, 256>>>(cells);
}

void transfers_not_overlapped(bool fixed) {
  const int STREAMS = 3;
  cudaStream_t streams[STREAMS];
  float *from = pinned(), *to[STREAMS], *buffers[STREAMS];
  for (int i = 0; i < STREAMS; i++) {
    CHECK(cudaStreamCreate(&streams[i]));
    buffers[i] = i == 0 ? cells : on_device();
    to[i] = pinned();
  }
  start();
  for (int batch = 0; batch < 120; batch++) {
    int i = batch % STREAMS;
    cudaStream_t stream = streams[fixed ? i : 0];
    CHECK(cudaMemcpyAsync(buffers[i], from, BYTES, cudaMemcpyHostToDevice, stream));
    stir<<<ALL / 256, 256, 0, stream>>>(buffers[i], ALL, 1000);
    CHECK(cudaMemcpyAsync(to[i], buffers[i], BYTES, cudaMemcpyDeviceToHost, stream));
  }
}

void pageable_copies(bool fixed) {
  float *memory = fixed ? pinned() : host.data();
  for (int round = 0; round < 100; round++) {
    CHECK(cudaMemcpy(cells, memory, BYTES, cudaMemcpyHostToDevice));
    add<<<ALL / 256, 256>>>(cells);
    CHECK(cudaMemcpy(memory, cells, BYTES, cudaMemcpyDeviceToHost));
  }
}

void allocation_in_loop(bool fixed) {
  float *table = nullptr;
  for (int round = 0; round < 500; round++) {
    if (round == 0 || !fixed) {
      CHECK(cudaFree(table));
      table = on_device();
    }
    CHECK(cudaMemsetAsync(table, 0, BYTES));
    add_table<<<ALL / 256, 256>>>(cells, table);
  }
}

void wasted_lanes(bool fixed) {
  int block = fixed ? 256 : 8;
  for (int round = 0; round < 50; round++) stir<<<ALL / block, block>>>(cells, ALL, 1000);
}

void too_few_groups(bool fixed) {
  for (int round = 0; round < 20; round++) stir<<<fixed ? ALL / 256 : 8, 256>>>(cells, ALL, 100);
}

// Each block asks for shared memory that it does not use.
void low_occupancy(bool fixed) {
  std::vector<int> next(ALL);
  for (int at = 0; at < ALL; at++) next[at] = (at + 32 * 4099) % ALL;
  int *links = on_device<int>();
  CHECK(cudaMemcpy(links, next.data(), BYTES, cudaMemcpyHostToDevice));
  start();
  for (int round = 0; round < 100; round++) chase<<<ALL / 64, 64, fixed ? 0 : 48 << 10>>>(cells, links);
}

int main(int, char **words) {
  const std::map<std::string, void (*)(bool)> FLAWS = {
      {"device-starved", device_starved},
      {"wait-after-every-launch", wait_after_every_launch},
      {"tiny-launches", tiny_launches},
      {"small-transfers", small_transfers},
      {"transfers-not-overlapped", transfers_not_overlapped},
      {"pageable-copies", pageable_copies},
      {"allocation-in-loop", allocation_in_loop},
      {"wasted-lanes", wasted_lanes},
      {"too-few-groups", too_few_groups},
      {"low-occupancy", low_occupancy},
  };
  for (int at = 0; at < ALL; at++) host[at] = (at % 1000 + 1) / 1024.0f;
  cells = on_device();
  CHECK(cudaMemcpy(cells, host.data(), BYTES, cudaMemcpyHostToDevice));

  start();
  FLAWS.at(words[1])(std::string(words[2]) == "fixed");
  CHECK(cudaDeviceSynchronize());
  std::chrono::nanoseconds work = std::chrono::steady_clock::now() - started;
  CHECK(cudaMemcpy(host.data(), cells, BYTES, cudaMemcpyDeviceToHost));
  double sum = 0;
  for (float value : host) sum += value;
  printf("{\"work_ns\": %ld, \"result\": %.4g}\n", (long)work.count(), sum);
}
