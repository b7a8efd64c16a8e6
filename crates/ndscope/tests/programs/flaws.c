// One flaw of speed, or its fixed twin: flaws FINDING flawed|fixed
//
// Both give the same result. Prints that and the time of the work as JSON.
#include "common.h"

static const char SOURCE[] =
    "float mix4(float v) { for (int i = 0; i < 4; i++) v = v * (1.0f - v) * 3.5f; return v; }\n"
    "float mix16(float v) { return mix4(mix4(mix4(mix4(v)))); }\n"
    "kernel void add(global float *cells) { cells[get_global_id(0)] += 1.0f; }\n"
    "kernel void add_table(global float *cells, global const float *table) {\n"
    "  cells[get_global_id(0)] += table[get_global_id(0)];\n"
    "}\n"
    "#define M(v) (v * (1.0f - v) * 3.5f)\n"
    "#define R4(line) line line line line\n"
    "kernel void stir(global float *cells) {\n"
    "  float v = cells[get_global_id(0)];\n"
    "  R4(R4(R4(v = M(v);)))\n"
    "  cells[get_global_id(0)] = v;\n"
    "}\n"
    "kernel void stir_all(global float *cells, uint count, uint times) {\n"
    "  for (uint at = get_global_id(0); at < count; at += get_global_size(0)) {\n"
    "    float v = cells[at];\n"
    "    for (uint i = 0; i < times; i++) v = mix16(v);\n"
    "    cells[at] = v;\n"
    "  }\n"
    "}\n";

enum { ALL = 1 << 22, BYTES = ALL * sizeof(float) };

static Bench bench;
static bool is_gpu;
static float host[ALL];
static double started_ns;

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static void enqueue_on(cl_command_queue queue, cl_kernel kernel, size_t first, size_t items, size_t group) {
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &items, &group, 0, NULL, NULL));  // site: launch
}

static void enqueue(cl_kernel kernel, size_t first, size_t items, size_t group) {
  enqueue_on(bench.queue, kernel, first, items, group);
}

static void upload(cl_mem buffer, size_t offset, size_t bytes, const void *from) {
  CHECK(clEnqueueWriteBuffer(bench.queue, buffer, CL_TRUE, offset, bytes, from, 0, NULL, NULL));  // site: write
}

static void finish(void) {
  CHECK(clFinish(bench.queue));  // site: wait
}

static cl_program build(void) {
  cl_program program = new_program(bench.context, SOURCE);
  CHECK(clBuildProgram(program, 1, &bench.device, NULL, NULL, NULL));  // site: build
  return program;
}

static cl_kernel stirring_all(cl_uint count, cl_uint times) {
  cl_kernel kernel = new_kernel(&bench, "stir_all");
  CHECK(clSetKernelArg(kernel, 1, sizeof count, &count));
  CHECK(clSetKernelArg(kernel, 2, sizeof times, &times));
  return kernel;
}

static float *pinned(size_t bytes) {
  cl_int error;
  cl_mem buffer = clCreateBuffer(bench.context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error);
  CHECK(error);
  float *memory = clEnqueueMapBuffer(bench.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &error);
  CHECK(error);
  return memcpy(memory, host, bytes);
}

// The host computes the same table for every round.
static void device_starved(bool fixed) {
  enum { ITEMS = 1 << 16 };
  cl_mem table = new_buffer(&bench, ITEMS * sizeof(float));
  cl_kernel kernel = new_kernel(&bench, "add_table");
  CHECK(clSetKernelArg(kernel, 1, sizeof table, &table));
  for (int round = 0; round < 60; round++) {
    if (round == 0 || !fixed) {
      for (int at = 0; at < ITEMS; at++) {
        volatile float value = at;
        for (int i = 0; i < 16; i++) value = value * 0.5f + 1.0f;
        host[at] = value;
      }
      upload(table, 0, ITEMS * sizeof(float), host);
    }
    enqueue(kernel, 0, ITEMS, 64);
  }
}

static void wait_after_every_launch(bool fixed) {
  cl_kernel kernel = new_kernel(&bench, "add");
  for (int round = 0; round < 8000; round++) {
    enqueue(kernel, 0, is_gpu ? ALL : 1 << 14, 256);
    if (!fixed) finish();
  }
}

static void tiny_launches(bool fixed) {
  cl_kernel kernel = new_kernel(&bench, "add");
  size_t items = fixed ? ALL : 128;
  for (size_t first = 0; first < ALL; first += items) enqueue(kernel, first, items, 64);
}

static void small_transfers(bool fixed) {
  size_t all = BYTES / 4, bytes = fixed ? all : 512;
  for (size_t at = 0; at < all; at += bytes) upload(bench.cells, at, bytes, (char *)host + at);
  enqueue(new_kernel(&bench, "add"), 0, ALL, 64);
}

static void transfers_not_overlapped(bool fixed) {
  enum { QUEUES = 3 };
  cl_command_queue queues[QUEUES];
  cl_kernel kernels[QUEUES];
  cl_mem buffers[QUEUES];
  float *from = pinned(BYTES), *to[QUEUES];
  for (int i = 0; i < QUEUES; i++) {
    queues[i] = fixed ? new_queue(&bench, 0) : bench.queue;
    buffers[i] = i == 0 ? bench.cells : new_buffer(&bench, BYTES);
    kernels[i] = stirring_all(ALL, is_gpu ? 64 : 1);
    CHECK(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &buffers[i]));
    to[i] = pinned(BYTES);
  }
  started_ns = now_ns();
  for (int batch = 0; batch < (is_gpu ? 240 : 9); batch++) {
    int i = batch % QUEUES;
    CHECK(clEnqueueWriteBuffer(queues[i], buffers[i], CL_FALSE, 0, BYTES, from, 0, NULL, NULL));
    enqueue_on(queues[i], kernels[i], 0, ALL, 256);
    CHECK(clEnqueueReadBuffer(queues[i], buffers[i], CL_FALSE, 0, BYTES, to[i], 0, NULL, NULL));
    CHECK(clFlush(queues[i]));
  }
  for (int i = 0; i < QUEUES; i++) CHECK(clFinish(queues[i]));
}

static void pageable_copies(bool fixed) {
  cl_kernel kernel = new_kernel(&bench, "add");
  float *memory = fixed ? pinned(BYTES) : host;
  for (int round = 0; round < (is_gpu ? 100 : 10); round++) {
    upload(bench.cells, 0, BYTES, memory);
    enqueue(kernel, 0, ALL, 256);
    CHECK(clEnqueueReadBuffer(bench.queue, bench.cells, CL_TRUE, 0, BYTES, memory, 0, NULL, NULL));
  }
}

static void repeated_build(bool fixed) {
  for (int round = 0; round < 12; round++) {
    if (!fixed) bench.program = build();
    enqueue(new_kernel(&bench, "add"), 0, ALL, 64);
  }
}

static void allocation_in_loop(bool fixed) {
  cl_kernel kernel = new_kernel(&bench, "add_table");
  cl_mem table = NULL;
  for (int round = 0; round < 100; round++) {
    if (round == 0 || !fixed) {
      cl_int error;
      if (table) CHECK(clReleaseMemObject(table));
      table = clCreateBuffer(bench.context, CL_MEM_COPY_HOST_PTR, BYTES, host, &error);  // site: allocation
      CHECK(error);
      CHECK(clSetKernelArg(kernel, 1, sizeof table, &table));
    }
    enqueue(kernel, 0, 1 << 16, 64);
    if (round % 2 == 1 || !fixed) finish();
  }
}

static void wasted_lanes(bool fixed) {
  cl_kernel kernel = new_kernel(&bench, "stir");
  for (int round = 0; round < (is_gpu ? 400 : 2); round++) enqueue(kernel, 0, is_gpu ? ALL : ALL / 4, fixed ? 64 : is_gpu ? 8 : 1);
}

static void too_few_groups(bool fixed) {
  enum { COUNT = 1 << 17 };
  cl_kernel kernel = stirring_all(COUNT, 4);
  for (int round = 0; round < (is_gpu ? 100 : 10); round++) enqueue(kernel, 0, fixed ? COUNT : 256, 256);
}

// The flaw is in the choice of the device.
static void cpu_device_used(UNUSED bool fixed) {
  cl_kernel kernel = stirring_all(1 << 20, 2);
  for (int round = 0; round < 8; round++) enqueue(kernel, 0, 1 << 20, 256);
}

static cl_device_id device_of_type(cl_device_type type) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &count));
  cl_device_id found = NULL;
  for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++) {
    cl_device_id device;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) continue;
    if (!found && device_has(device, CL_DEVICE_TYPE, type)) found = device;
  }
  REQUIRE(found);
  return found;
}

static const struct {
  const char *finding;
  void (*run)(bool fixed);
} FLAWS[] = {
    {"device-starved", device_starved},
    {"wait-after-every-launch", wait_after_every_launch},
    {"tiny-launches", tiny_launches},
    {"small-transfers", small_transfers},
    {"transfers-not-overlapped", transfers_not_overlapped},
    {"pageable-copies", pageable_copies},
    {"repeated-build", repeated_build},
    {"allocation-in-loop", allocation_in_loop},
    {"wasted-lanes", wasted_lanes},
    {"too-few-groups", too_few_groups},
    {"cpu-device-used", cpu_device_used},
};

int main(int count, char **words) {
  REQUIRE(count == 3);
  bool fixed = same(words[2], "fixed");
  size_t chosen = 0;
  while (chosen < COUNT_OF(FLAWS) && !same(FLAWS[chosen].finding, words[1])) chosen++;
  REQUIRE(chosen < COUNT_OF(FLAWS));

  bench.device = FLAWS[chosen].run == cpu_device_used ? device_of_type(fixed ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU)
                                                      : first_device(find_platform());
  is_gpu = device_has(bench.device, CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU);
  bench.context = new_context(bench.device);
  bench.queue = new_queue(&bench, 0);
  bench.program = build();
  bench.cells = new_buffer(&bench, BYTES);
  for (int at = 0; at < ALL; at++) host[at] = (at % 1000 + 1) / 1024.0f;
  upload(bench.cells, 0, BYTES, host);

  started_ns = now_ns();
  FLAWS[chosen].run(fixed);
  finish();
  double work_ns = now_ns() - started_ns, sum = 0;
  CHECK(clEnqueueReadBuffer(bench.queue, bench.cells, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
  for (int at = 0; at < ALL; at++) sum += host[at];
  say("{\"work_ns\": %.0f, \"result\": %.4g}", work_ns, sum);
}
