// Launches `step`, prints how many launches the trace must hold with their times, and ends in the
// way that its argument names.

#include "common.cuh"
#include <csignal>
#include <thread>

const int STEPS = 100, BOUND_MS = 250;

extern "C" __global__ void fault() { __trap(); }

void report(int finished) {
  printf("%d\n", finished);
  fflush(stdout);
}

// The device is kept busy, with a deep queue, until the moment of the kill.
void kill_in_midstream() {
  int *finished;
  CHECK(cudaMallocHost(&finished, sizeof(int)));
  *finished = 0;
  std::thread([=] {
    while (*(volatile int *)finished < 300) pause_ms(1);
    report(*(volatile int *)finished);
    pause_ms(BOUND_MS);
    kill(getpid(), SIGKILL);
  }).detach();
  for (int i = 0; i < 20000; i++) step<<<1, 1>>>(1 * MS, finished);
  pause_ms(60000);
}

// The program sits in a copy behind a long kernel when it is killed.
void kill_behind_long_kernel() {
  void *device;
  cudaEvent_t done;
  CHECK(cudaMalloc(&device, 1));
  CHECK(cudaEventCreate(&done));
  steps(STEPS);
  CHECK(cudaEventRecord(done));
  linger<<<1, 1>>>(3000 * MS);
  CHECK(cudaEventSynchronize(done));
  report(STEPS);
  std::thread([] { pause_ms(BOUND_MS), kill(getpid(), SIGKILL); }).detach();
  char byte;
  cudaMemcpy(&byte, device, 1, cudaMemcpyDeviceToHost);
}

// A long kernel runs on one stream while later ones finish on another.
void beside_long_kernel(long ns) {
  cudaStream_t slow, fast;
  CHECK(cudaStreamCreate(&slow));
  CHECK(cudaStreamCreate(&fast));
  linger<<<1, 1, 0, slow>>>(ns);
  steps(STEPS, 10 * US, fast);
  CHECK(cudaStreamSynchronize(fast));
  report(STEPS);
}

int main(int, char **words) {
  std::string how = words[1];
  load_kernels();
  if (how == "midstream") kill_in_midstream();
  if (how == "behind") kill_behind_long_kernel();
  if (how == "beside") return beside_long_kernel(400 * MS), cudaDeviceSynchronize();
  if (how == "beside-hang") return beside_long_kernel(8000 * MS), cudaDeviceSynchronize();
  if (how == "beside-kill") beside_long_kernel(3000 * MS), pause_ms(BOUND_MS), kill(getpid(), SIGKILL);
  if (how == "threads") {
    std::thread threads[4];
    for (auto &thread : threads) thread = std::thread([] { steps(STEPS / 4, 10 * US, cudaStreamPerThread); });
    for (auto &thread : threads) thread.join();
  } else {
    steps(STEPS);
  }
  if (how == "no-wait") return report(STEPS), 0;
  if (how == "fault") {
    fault<<<1, 1>>>();
    report(STEPS);
    return cudaDeviceSynchronize() == cudaSuccess;
  }
  CHECK(cudaDeviceSynchronize());
  report(STEPS);
  if (how == "exit" || how == "threads") return 0;
  if (how == "at-once") _exit(0);

  pause_ms(BOUND_MS);
  if (how == "_exit") _exit(0);
  if (how == "kill") kill(getpid(), SIGKILL);
  if (how == "segv") *(volatile int *)8 = 0;
  if (how == "abort") abort();
  if (how == "exec") execlp("true", "true", nullptr);
  if (how == "hang") pause_ms(60000);
  return 64;
}
