// Launches the kernels of limits.cl that its arguments name, in that order, and prints a checksum
// of their output. `graph` puts the next one into a graph, and `crash` ends the program.
#include "common.cuh"

#include "../workloads/limits.cl"

#include <cstring>
#include <map>
#include <vector>

int main(int count, char **words) {
  const std::map<std::string, void *> kernels = {
      {"streaming", (void *)streaming},     {"scattered", (void *)scattered},
      {"multiplying", (void *)multiplying}, {"chasing", (void *)chasing},
      {"conflicting", (void *)conflicting}, {"padded", (void *)padded},
      {"diverging", (void *)diverging}};
  std::vector<float> host(FLOATS);
  for (size_t at = 0; at < host.size(); at++) host[at] = at % 1000 / 1000.0f;
  float *out, *in;
  CHECK(cudaMalloc(&out, 4ul * FLOATS));
  CHECK(cudaMalloc(&in, 4ul * FLOATS));
  CHECK(cudaMemset(out, 0, 4ul * FLOATS));
  CHECK(cudaMemcpy(in, host.data(), 4ul * FLOATS, cudaMemcpyHostToDevice));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));

  void *arguments[] = {&out, &in};
  for (int at = 1; at < count; at++) {
    if (!strcmp(words[at], "crash")) *(volatile int *)nullptr = 0;
    bool in_graph = !strcmp(words[at], "graph");
    std::string name = words[at += in_graph];
    int groups = (name == "streaming" ? 1 << 24 : 1 << 20) / 256;
    auto launch = [&] { CHECK(cudaLaunchKernel(kernels.at(name), groups, 256, arguments, 0, stream)); };
    if (in_graph) {
      CHECK(cudaGraphLaunch(capture(stream, launch), stream));
    } else {
      launch();
    }
  }
  CHECK(cudaMemcpy(host.data(), out, 4ul << 20, cudaMemcpyDeviceToHost));
  double sum = 0;
  for (int at = 0; at < 1 << 20; at++) sum += host[at];
  printf("{\"sum\": %.17g}\n", sum);
}
