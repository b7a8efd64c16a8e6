// Launches an empty kernel in batches of 1,000, and prints as JSON the median batch's time for a
// launch, and the resident memory after a tenth of the launches and after all.

#include "common.cuh"
#include <algorithm>
#include <chrono>
#include <sched.h>
#include <vector>

extern "C" __global__ void empty() {}

long resident_bytes() {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(!file || fscanf(file, "%*d %ld", &pages) != 1);
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
}

int main(int, char **words) {
  const int BATCH = 1000;
  std::vector<double> times(atol(words[1]) / BATCH);
  long early = 0;
  // The thread stays on one core from here on, which steadies the times; the tools' threads do not.
  CHECK(cudaFree(nullptr));
  cpu_set_t cores;
  CHECK(sched_getaffinity(0, sizeof cores, &cores));
  for (int core = 0; CPU_COUNT(&cores) > 1; core++) CPU_CLR(core, &cores);
  CHECK(sched_setaffinity(0, sizeof cores, &cores));
  for (size_t batch = 0; batch < times.size(); batch++) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < BATCH; i++) empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    times[batch] = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    if (batch == times.size() / 10) early = resident_bytes();
  }
  std::sort(times.begin(), times.end());
  printf("{\"ns_each\": %f, \"early_bytes\": %ld, \"late_bytes\": %ld}\n", times[times.size() / 2] / BATCH, early,
         resident_bytes());
}
