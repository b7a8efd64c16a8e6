// commands [events]
// Enqueues every kind of command that the device has, and prints "KIND BYTES" for each.
// With `events`, the queue profiles and each command takes an event.
#include "common.h"

enum { BYTES = 1 << 16, SIDE = 16, PIXEL_BYTES = 4 };

static Bench bench;
static char host[BYTES];
static const size_t ORIGIN[3] = {0, 0, 0};
static const cl_uint PATTERN = 7;

static bool with_events;
static cl_event events[64];
static size_t event_count;

// The last three parameters of most enqueue functions.
#define TAIL 0, NULL, next_event()

#define ENQUEUE(kind, bytes, call)         \
  do {                                     \
    CHECK(call);                           \
    say("%s %zu", kind, (size_t)(bytes));  \
  } while (0)

static cl_event *next_event(void) { return with_events ? &events[event_count++] : NULL; }

static void CL_CALLBACK do_nothing(UNUSED void *arguments) {}

static void kernels(cl_command_queue queue) {
  size_t global[2] = {CELLS / 2, 1}, local[2] = {8, 1}, offset[2] = {8, 0};
  ENQUEUE("kernel", 0, clEnqueueNDRangeKernel(queue, bench.kernel, 1, NULL, global, NULL, TAIL));
  ENQUEUE("kernel", 0, clEnqueueNDRangeKernel(queue, bench.kernel, 2, offset, global, local, TAIL));
  ENQUEUE("kernel", 0, clEnqueueTask(queue, bench.kernel, TAIL));
  if (device_has(bench.device, CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL))
    ENQUEUE("native-kernel", 0,
            clEnqueueNativeKernel(queue, do_nothing, host, 8, 0, NULL, NULL, TAIL));
}

static void buffers(cl_command_queue queue, cl_mem a, cl_mem b) {
  ENQUEUE("write", BYTES, clEnqueueWriteBuffer(queue, a, CL_TRUE, 0, BYTES, host, TAIL));
  ENQUEUE("write", 1000, clEnqueueWriteBuffer(queue, b, CL_FALSE, 24, 1000, host, TAIL));
  ENQUEUE("read", 2000, clEnqueueReadBuffer(queue, a, CL_FALSE, 8, 2000, host, TAIL));
  ENQUEUE("read", 3000, clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 3000, host, TAIL));
  ENQUEUE("copy", 5000, clEnqueueCopyBuffer(queue, a, b, 16, 32, 5000, TAIL));
  ENQUEUE("fill", 6000, clEnqueueFillBuffer(queue, b, &PATTERN, sizeof PATTERN, 4, 6000, TAIL));

  cl_int error;
  void *mapped = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_WRITE, 128, 7000, TAIL, &error);
  ENQUEUE("map", 7000, error);
  ENQUEUE("unmap", 7000, clEnqueueUnmapMemObject(queue, a, mapped, TAIL));
  cl_mem both[] = {a, b};
  ENQUEUE("migrate", 2 * BYTES, clEnqueueMigrateMemObjects(queue, 2, both, 0, TAIL));
}

// The pitches are wider than the region, so that bytes moved differ from bytes spanned.
static void rectangles(cl_command_queue queue, cl_mem a, cl_mem b) {
  size_t region[3] = {10, 7, 3}, bytes = 10 * 7 * 3;
  ENQUEUE("write", bytes,
          clEnqueueWriteBufferRect(queue, a, CL_TRUE, ORIGIN, ORIGIN, region, 32, 512, 0, 0, host,
                                   TAIL));
  ENQUEUE("read", bytes,
          clEnqueueReadBufferRect(queue, a, CL_TRUE, ORIGIN, ORIGIN, region, 32, 512, 0, 0, host,
                                  TAIL));
  ENQUEUE("copy", bytes,
          clEnqueueCopyBufferRect(queue, a, b, ORIGIN, ORIGIN, region, 32, 512, 32, 512, TAIL));
}

static cl_mem new_image(void) {
  cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape = {
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
  cl_int error;
  cl_mem image = clCreateImage(bench.context, CL_MEM_READ_WRITE, &format, &shape, NULL, &error);
  CHECK(error);
  return image;
}

static void images(cl_command_queue queue, cl_mem buffer) {
  cl_mem a = new_image(), b = new_image();
  size_t region[3] = {SIDE, 5, 1}, bytes = SIDE * 5 * PIXEL_BYTES, pitch;
  cl_uint colour[4] = {1, 2, 3, 4};
  ENQUEUE("write", bytes, clEnqueueWriteImage(queue, a, CL_TRUE, ORIGIN, region, 0, 0, host, TAIL));
  ENQUEUE("read", bytes, clEnqueueReadImage(queue, a, CL_TRUE, ORIGIN, region, 0, 0, host, TAIL));
  ENQUEUE("copy", bytes, clEnqueueCopyImage(queue, a, b, ORIGIN, ORIGIN, region, TAIL));
  ENQUEUE("copy", bytes, clEnqueueCopyImageToBuffer(queue, a, buffer, ORIGIN, region, 0, TAIL));
  ENQUEUE("copy", bytes, clEnqueueCopyBufferToImage(queue, buffer, b, 0, ORIGIN, region, TAIL));
  ENQUEUE("fill", bytes, clEnqueueFillImage(queue, b, colour, ORIGIN, region, TAIL));

  cl_int error;
  void *mapped =
      clEnqueueMapImage(queue, a, CL_TRUE, CL_MAP_READ, ORIGIN, region, &pitch, NULL, TAIL, &error);
  ENQUEUE("map", bytes, error);
  ENQUEUE("unmap", bytes, clEnqueueUnmapMemObject(queue, a, mapped, TAIL));
  CHECK(clFinish(queue));
  CHECK(clReleaseMemObject(a));
  CHECK(clReleaseMemObject(b));
}

static void shared_virtual_memory(cl_command_queue queue) {
  char *a = clSVMAlloc(bench.context, CL_MEM_READ_WRITE, BYTES, 0);
  void *b = clSVMAlloc(bench.context, CL_MEM_READ_WRITE, BYTES, 0);
  REQUIRE(a && b);
  // A pointer into an allocation is as much SVM as its start.
  ENQUEUE("write", 11000, clEnqueueSVMMemcpy(queue, CL_TRUE, a + 256, host, 11000, TAIL));
  ENQUEUE("read", 12000, clEnqueueSVMMemcpy(queue, CL_TRUE, host, a + 256, 12000, TAIL));
  ENQUEUE("copy", 13000, clEnqueueSVMMemcpy(queue, CL_FALSE, b, a, 13000, TAIL));
  ENQUEUE("fill", 14000, clEnqueueSVMMemFill(queue, b, &PATTERN, sizeof PATTERN, 14000, TAIL));
  ENQUEUE("map", 15000, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, a, 15000, TAIL));
  ENQUEUE("unmap", 15000, clEnqueueSVMUnmap(queue, a, TAIL));

  const void *pointers[] = {a};
  size_t sizes[] = {16000};
  if (clEnqueueSVMMigrateMem(queue, 1, pointers, sizes, 0, 0, NULL, NULL) == CL_SUCCESS)
    say("migrate %zu", sizes[0]);

  ENQUEUE("free", 0, clEnqueueSVMFree(queue, 1, &b, NULL, NULL, TAIL));
  CHECK(clFinish(queue));
  clSVMFree(bench.context, a);
}

static void synchronisation(cl_command_queue queue) {
  cl_event marker;
  ENQUEUE("marker", 0, clEnqueueMarker(queue, &marker));
  ENQUEUE("marker", 0, clEnqueueMarkerWithWaitList(queue, 1, &marker, next_event()));
  ENQUEUE("barrier", 0, clEnqueueBarrierWithWaitList(queue, 1, &marker, next_event()));
  ENQUEUE("barrier", 0, clEnqueueBarrier(queue));
  CHECK(clReleaseEvent(marker));
}

int main(int argc, char **argv) {
  with_events = argc > 1 && same(argv[1], "events");
  bench = open_bench(with_events ? CL_QUEUE_PROFILING_ENABLE : 0);
  cl_mem a = new_buffer(&bench, BYTES), b = new_buffer(&bench, BYTES);

  kernels(bench.queue);
  buffers(bench.queue, a, b);
  rectangles(bench.queue, a, b);
  if (device_has(bench.device, CL_DEVICE_IMAGE_SUPPORT, CL_TRUE)) images(bench.queue, a);
  if (device_has(bench.device, CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
    shared_virtual_memory(bench.queue);
  synchronisation(bench.queue);
  CHECK(clFinish(bench.queue));

  for (size_t i = 0; i < event_count; i++)
    if (events[i]) CHECK(clReleaseEvent(events[i]));
  CHECK(clReleaseMemObject(a));
  CHECK(clReleaseMemObject(b));
  close_bench(&bench);
  return 0;
}
