// Records what the tests without a GPU replay: one activity buffer of the CUPTI that it runs with,
// once while a kernel is still running and once as CUPTI returns it.
//
// Usage: record_buffers STEM. STEM.json says, by NVIDIA's headers, what the records hold. STEM.bin
// is 64-bit words: the time at which the work began, then three parts, each after its length in
// bytes: the buffer while lent, the buffer as returned, and the kernels' names, each an address and
// 120 bytes of text.

#include "common.cuh"
#include <cstring>
#include <cupti.h>
#include <map>
#include <vector>

const size_t SIZE = 1 << 16;
alignas(8) uint8_t buffer[SIZE];
size_t used;
bool is_lent;

void lend(uint8_t **lent, size_t *size, size_t *max_records) {
  CHECK(is_lent);
  is_lent = true, *lent = buffer, *size = SIZE, *max_records = 0;
}

void take_back(CUcontext, uint32_t, uint8_t *, size_t, size_t valid) { used = valid; }

namespace demo {
template <typename T> __global__ void scale(T *values, T factor) {
  __shared__ T staged[256];
  int at = threadIdx.y * 32 + threadIdx.x;
  staged[at] = values[at];
  __syncthreads();
  values[at] = staged[255 - at] * factor;
}
} // namespace demo

void write_part(FILE *file, const void *bytes, uint64_t length) {
  fwrite(&length, 8, 1, file);
  fwrite(bytes, 1, length, file);
}

void describe(FILE *file, std::map<const char *, int> &names) {
  const char *separator = "[\n";
  for (CUpti_Activity *record = nullptr; !cuptiActivityGetNextRecord(buffer, used, &record); separator = ",\n") {
    fputs(separator, file);
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      auto &it = *(CUpti_ActivityKernel9 *)record;
      names[it.name];
      fprintf(file,
              "{\"kind\": \"kernel\", \"symbol\": \"%s\", \"grid\": [%d, %d, %d], \"block\": [%d, %d, %d], "
              "\"registers\": %d, \"static\": %d, \"dynamic\": %d, \"graph\": %u, \"stream\": %u, \"ns\": %lu}",
              it.name, it.gridX, it.gridY, it.gridZ, it.blockX, it.blockY, it.blockZ, it.registersPerThread,
              it.staticSharedMemory, it.dynamicSharedMemory, it.graphId, it.streamId, it.end - it.start);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      auto &it = *(CUpti_ActivityMemcpy5 *)record;
      const char *kind = it.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD   ? "write"
                         : it.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ? "read"
                                                                          : "copy";
      bool pageable = it.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || it.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
      fprintf(file, "{\"kind\": \"%s\", \"bytes\": %lu, \"pageable\": %s, \"stream\": %u, \"ns\": %lu}", kind, it.bytes,
              pageable ? "true" : "false", it.streamId, it.end - it.start);
    } else {
      auto &it = *(CUpti_ActivityMemset4 *)record;
      fprintf(file, "{\"kind\": \"fill\", \"bytes\": %lu, \"stream\": %u, \"ns\": %lu}", it.bytes, it.streamId,
              it.end - it.start);
    }
  }
  fputs("\n]\n", file);
}

int main(int, char **words) {
  uint8_t yes = 1;
  size_t one = 1;
  CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &one, &yes));
  CHECK(cuptiActivityRegisterCallbacks(lend, take_back));
  for (auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET})
    CHECK(cuptiActivityEnable(kind));
  static float pageable[256];
  float *device, *pinned;
  cudaStream_t stream;
  load_kernels();
  CHECK(cudaMalloc(&device, 4096));
  CHECK(cudaMallocHost(&pinned, 4096));
  CHECK(cudaStreamCreate(&stream));
  cudaGraphExec_t runnable = capture(stream, [&] { steps(2, 50 * US, stream); });

  uint64_t began;
  CHECK(cuptiGetTimestamp(&began));
  CHECK(cudaMemset(device, 0, 4096));
  CHECK(cudaMemcpy(device, pageable, 1024, cudaMemcpyHostToDevice));
  demo::scale<<<dim3(4, 3, 2), dim3(32, 8), 40000>>>(device, 2.0f);
  CHECK(cudaMemcpy(device + 512, device, 512, cudaMemcpyDeviceToDevice));
  CHECK(cudaGraphLaunch(runnable, stream));
  linger<<<1, 1, 0, stream>>>(60 * MS);
  CHECK(cudaMemcpyAsync(pinned, device, 2048, cudaMemcpyDeviceToHost, stream));
  pause_ms(20);
  CHECK(cuptiActivityFlushAll(0));
  std::vector<uint8_t> while_lent(buffer, buffer + SIZE);
  CHECK(cudaDeviceSynchronize());
  CHECK(cuptiActivityFlushAll(0));

  std::map<const char *, int> names;
  describe(fopen((std::string(words[1]) + ".json").c_str(), "w"), names);
  struct Name {
    const char *address;
    char text[120];
  };
  std::vector<Name> table;
  for (auto &name : names) table.push_back({name.first, {}}), strncpy(table.back().text, name.first, 119);
  FILE *file = fopen((std::string(words[1]) + ".bin").c_str(), "w");
  fwrite(&began, 8, 1, file);
  write_part(file, while_lent.data(), used);
  write_part(file, buffer, used);
  write_part(file, table.data(), table.size() * sizeof(Name));
}
