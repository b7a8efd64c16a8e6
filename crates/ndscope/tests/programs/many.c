// many threads|shared-queue|short-threads|queues|devices|platforms
// Launches `bump` from many places, and prints how often in all.
#include "common.h"

enum { THREADS = 8, SHORT_THREADS = 200, QUEUES = 100 };

static Bench shared;
static atomic_long launched;

static void launch_counted(const Bench *bench, long count) {
  launch_and_finish(bench, count);
  launched += count;
}

// A NULL queue asks for one of the thread's own.
static void *work(void *queue) {
  Bench own = shared;
  own.queue = queue ? queue : new_queue(&shared, 0);
  own.cells = new_buffer(&shared, CELLS * sizeof(int));
  own.kernel = new_kernel(&own, "bump");
  for (int i = 0; i < 10; i++) {
    launch(&own, 50);
    launched += 50;
    // PoCL 3.1 hangs when several threads are in clFinish on one queue.
    if (!queue) CHECK(clFinish(own.queue));
  }
  CHECK(clReleaseKernel(own.kernel));
  CHECK(clReleaseMemObject(own.cells));
  if (!queue) CHECK(clReleaseCommandQueue(own.queue));
  return NULL;
}

static void in_threads(cl_command_queue queue) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) REQUIRE(pthread_create(&threads[i], NULL, work, queue) == 0);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  if (queue) CHECK(clFinish(queue));
}

static void *launch_and_leave(UNUSED void *nothing) {
  launch(&shared, 1);
  launched++;
  return NULL;
}

// Each thread is gone before anybody waits for its launch.
static void in_short_threads(void) {
  for (int i = 0; i < SHORT_THREADS; i++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, launch_and_leave, NULL) == 0);
    pthread_join(thread, NULL);
  }
  CHECK(clFinish(shared.queue));
}

static void on_queues(void) {
  Bench benches[QUEUES];
  for (int i = 0; i < QUEUES; i++) {
    benches[i] = shared;
    benches[i].queue = new_queue(&shared, i % 2 ? CL_QUEUE_PROFILING_ENABLE : 0);
  }
  for (int i = 0; i < QUEUES; i++) launch_counted(&benches[i], 5);
  for (int i = 0; i < QUEUES; i++) CHECK(clReleaseCommandQueue(benches[i].queue));
}

static void on_devices(cl_platform_id platform) {
  cl_device_id devices[8];
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT_OF(devices), devices, &count)) return;
  for (cl_uint i = 0; i < count && i < COUNT_OF(devices); i++) {
    Bench bench = open_bench_on(platform, devices[i], 0);
    launch_counted(&bench, 10);
    close_bench(&bench);
  }
}

static void on_platforms(void) {
  cl_platform_id platforms[16];
  cl_uint count;
  CHECK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &count));
  for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++) on_devices(platforms[i]);
}

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: many threads|shared-queue|short-threads|queues|devices|platforms");
  const char *what = argv[1];
  shared = open_bench(0);
  if (same(what, "threads")) in_threads(NULL);
  else if (same(what, "shared-queue")) in_threads(shared.queue);
  else if (same(what, "short-threads")) in_short_threads();
  else if (same(what, "queues")) on_queues();
  else if (same(what, "devices")) on_devices(shared.platform);
  else if (same(what, "platforms")) on_platforms();
  else FAIL("cannot make many \"%s\"", what);
  close_bench(&shared);
  say("launched %ld", (long)launched);
  return 0;
}
