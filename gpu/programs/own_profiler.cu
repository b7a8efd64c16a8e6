// Counts its own kernels with CUPTI, which it starts "before" or "after" CUDA, and prints the count.

#include "common.cuh"
#include <cupti.h>

int seen;

void lend(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = (uint8_t *)malloc(*size = 1 << 20);
  *max_records = 0;
}

void take_back(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
  CUpti_Activity *record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) seen++;
  free(buffer);
}

int main(int, char **words) {
  if (std::string(words[1]) == "after") steps(7);
  CHECK(cuptiActivityRegisterCallbacks(lend, take_back));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  steps(5);
  CHECK(cudaDeviceSynchronize());
  CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  printf("%d\n", seen);
}
