// Launches an empty kernel in batches of 1,000, each followed by a wait.
//
// `launches COUNT` prints as JSON its resident memory after a tenth of the launches and after all.
// `launches COUNT GO TIMES` takes turns with other copies: for each byte from the FIFO at GO, it
// makes COUNT launches and one before them, and writes the mean time of one to the FIFO at TIMES.

#include "common.cuh"
#include <chrono>
#include <sched.h>

const int BATCH = 1000;

extern "C" __global__ void empty() {}

void launch(long count, int batch = BATCH) {
  for (long done = 0; done < count; done += batch) {
    for (int i = 0; i < batch; i++) empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
  }
}

long resident_bytes() {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(!file || fscanf(file, "%*d %ld", &pages) != 1);
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
}

// All copies use one core, and so meet the same noise. The threads of CUDA and the tools stay free.
void take_last_core() {
  cpu_set_t cores;
  CHECK(cudaFree(nullptr));
  CHECK(sched_getaffinity(0, sizeof cores, &cores));
  for (int core = 0; CPU_COUNT(&cores) > 1; core++) CPU_CLR(core, &cores);
  CHECK(sched_setaffinity(0, sizeof cores, &cores));
}

void take_turns(long count, FILE *go, FILE *times) {
  take_last_core();
  while (fgetc(go) != EOF) {
    // The GPU switches to this process's context.
    launch(1, 1);
    auto start = std::chrono::steady_clock::now();
    launch(count);
    std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    fprintf(times, "%f\n", took.count() / count);
    fflush(times);
  }
}

int main(int arguments, char **words) {
  long count = atol(words[1]), tenth = count / 10 / BATCH * BATCH;
  if (arguments > 2) {
    FILE *go = fopen(words[2], "r");
    return take_turns(count, go, fopen(words[3], "w")), 0;
  }
  launch(tenth);
  long early = resident_bytes();
  launch(count - tenth);
  printf("{\"early_bytes\": %ld, \"late_bytes\": %ld}\n", early, resident_bytes());
}
