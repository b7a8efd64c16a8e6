// invisible queues|events|references|callbacks|arguments|wild|process
// Prints what a program can observe of one topic. No line holds an address or a time, so the
// output is the same on every run, and must be the same under a profiler.
// `wild` passes pointers that only a driver which checks in PoCL's order leaves unread.
#include "common.h"
#include "threads.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define SHOW(call) say("%s = %d", #call, (int)(call))

// For calls that return an object and put their status in `error`.
#define SHOW_NEW(call)                                              \
  do {                                                              \
    cl_int error = 12345;                                           \
    bool made = (call) != NULL;                                     \
    say("%s = %s, %d", #call, made ? "object" : "NULL", error);     \
  } while (0)

#define UNTOUCHED 0x5555555555555555u

static Bench bench;
static const size_t GLOBAL = CELLS;

// queues

static void show_queue_query(cl_command_queue queue, const char *name, cl_uint query) {
  const size_t rooms[] = {0, 4, 8, 16, 24, 32, 40, 64};
  for (size_t i = 0; i < COUNT_OF(rooms); i++) {
    for (int given = 0; given < 4; given++) {
      cl_ulong value[8];
      size_t size = 777;
      memset(value, 0x55, sizeof value);
      cl_int error = clGetCommandQueueInfo(queue, query, rooms[i], given & 1 ? value : NULL,
                                           given & 2 ? &size : NULL);
      printf("  %s room %zu given %d: error %d size %zu value", name, rooms[i], given, error, size);
      for (size_t j = 0; j < COUNT_OF(value); j++)
        if (value[j] != UNTOUCHED) printf(" [%zu]=%llx", j, (unsigned long long)value[j]);
      putchar('\n');
    }
  }
}

static void show_stamps(cl_event event) {
  for (cl_uint query = CL_PROFILING_COMMAND_QUEUED - 1; query <= CL_PROFILING_COMMAND_COMPLETE + 1;
       query++) {
    cl_ulong stamp = UNTOUCHED;
    size_t size = 777;
    cl_int whole = clGetEventProfilingInfo(event, query, sizeof stamp, &stamp, &size);
    bool written = stamp != UNTOUCHED;
    cl_int small = clGetEventProfilingInfo(event, query, 1, &stamp, NULL);
    cl_int empty = clGetEventProfilingInfo(event, query, 0, NULL, NULL);
    say("  stamp %x: errors %d %d %d size %zu written %d", query, whole, small, empty, size, written);
  }
}

static void show_queue(cl_command_queue queue, cl_int error) {
  say("  %s, error %d", queue ? "created" : "refused", error);
  if (!queue) return;
  show_queue_query(queue, "properties", CL_QUEUE_PROPERTIES);
  show_queue_query(queue, "array", CL_QUEUE_PROPERTIES_ARRAY);
  cl_event event;
  cl_int launched = clEnqueueNDRangeKernel(queue, bench.kernel, 1, NULL, &GLOBAL, NULL, 0, NULL, &event);
  say("  launch %d", launched);
  if (launched == CL_SUCCESS) {
    CHECK(clFinish(queue));
    show_stamps(event);
    CHECK(clReleaseEvent(event));
  }
  CHECK(clReleaseCommandQueue(queue));
}

typedef cl_command_queue (*CreateFromList)(cl_context, cl_device_id, const cl_queue_properties *,
                                           cl_int *);

static void show_queues_from_lists(const char *name, CreateFromList create) {
  enum { PROFILING = CL_QUEUE_PROFILING_ENABLE, ANY_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };
  // Constant, so that a profiler which edits a list in place crashes.
  static const cl_queue_properties LISTS[][5] = {
      {0},
      {CL_QUEUE_PROPERTIES, 0, 0},
      {CL_QUEUE_PROPERTIES, PROFILING, 0},
      {CL_QUEUE_PROPERTIES, ANY_ORDER, 0},
      {CL_QUEUE_PROPERTIES, ANY_ORDER | PROFILING, 0},
      {CL_QUEUE_PROPERTIES, 1 << 20, 0},
      {CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0, 0},
      {CL_QUEUE_PROPERTIES, PROFILING, CL_QUEUE_PROPERTIES, 0, 0},
      {CL_QUEUE_SIZE, 1024, 0},
      {CL_QUEUE_SIZE, 1024, CL_QUEUE_PROPERTIES, 0, 0},
      {0x7777, 1, 0},
      {CL_QUEUE_PROPERTIES, 0, 0x7777, 1, 0},
  };
  for (size_t i = 0; i <= COUNT_OF(LISTS); i++) {
    cl_int error = 12345;
    say("%s with list %zu", name, i);
    cl_command_queue queue =
        create(bench.context, bench.device, i < COUNT_OF(LISTS) ? LISTS[i] : NULL, &error);
    show_queue(queue, error);
  }
  say("%s with no list and no place for the error", name);
  show_queue(create(bench.context, bench.device, NULL, NULL), 0);
}

static void queues(void) {
  const cl_command_queue_properties flags[] = {0, 1, 2, 3, 1 << 20};
  for (size_t i = 0; i < COUNT_OF(flags); i++) {
    cl_int error = 12345;
    say("clCreateCommandQueue with flags %x", (unsigned)flags[i]);
    cl_command_queue queue = clCreateCommandQueue(bench.context, bench.device, flags[i], &error);
    show_queue(queue, error);
  }
  show_queues_from_lists("clCreateCommandQueueWithProperties", clCreateCommandQueueWithProperties);
  const char *khr = "clCreateCommandQueueWithPropertiesKHR";
  CreateFromList extension = clGetExtensionFunctionAddressForPlatform(bench.platform, khr);
  if (extension) show_queues_from_lists(khr, extension);
}

// events

static void show_event(const char *name, cl_event event) {
  cl_command_type type;
  cl_command_queue queue;
  CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
  CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL));
  say("%s: type %x, complete %d, on the queue %d", name, type, status_of(event) == CL_COMPLETE,
      queue == bench.queue);
  show_stamps(event);
}

static void show_events_of_queue(cl_command_queue_properties flags) {
  say("queue flags %x", (unsigned)flags);
  bench.queue = new_queue(&bench, flags);
  cl_event gate = new_user_event(&bench), event, marker;
  launch_after(&bench, gate, &event);
  show_event("user event", gate);
  show_event("blocked launch", event);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clEnqueueMarker(bench.queue, &marker));
  CHECK(clFinish(bench.queue));
  show_event("complete user event", gate);
  show_event("complete launch", event);
  show_event("marker", marker);

  CHECK(clReleaseCommandQueue(bench.queue));
  say("after the queue's release");
  show_stamps(event);
}

static void events(void) {
  show_events_of_queue(0);
  show_events_of_queue(CL_QUEUE_PROFILING_ENABLE);
  show_events_of_queue(0);
}

// references

#define REFERENCES(get_info, object, query)                     \
  ({                                                            \
    cl_uint count = 0;                                          \
    CHECK(get_info(object, query, sizeof count, &count, NULL)); \
    count;                                                      \
  })

// Drivers drop their own references on other threads, some time after a wait returns.
static void show_references(const char *when, cl_event event) {
  wait_until_other_threads_sleep();
  say("%s: context %u queue %u buffer %u program %u kernel %u", when,
      REFERENCES(clGetContextInfo, bench.context, CL_CONTEXT_REFERENCE_COUNT),
      REFERENCES(clGetCommandQueueInfo, bench.queue, CL_QUEUE_REFERENCE_COUNT),
      REFERENCES(clGetMemObjectInfo, bench.cells, CL_MEM_REFERENCE_COUNT),
      REFERENCES(clGetProgramInfo, bench.program, CL_PROGRAM_REFERENCE_COUNT),
      REFERENCES(clGetKernelInfo, bench.kernel, CL_KERNEL_REFERENCE_COUNT));
  if (event) say("  event %u", REFERENCES(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT));
}

static void references(void) {
  show_references("at the start", NULL);
  launch_and_finish(&bench, 10);
  show_references("after launches without events", NULL);

  cl_event gate = new_user_event(&bench), event;
  launch_after(&bench, gate, &event);
  launch(&bench, 3);
  show_references("with blocked launches", event);
  CHECK(clRetainEvent(event));
  show_references("after a retain", event);
  CHECK(clReleaseEvent(event));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(bench.queue));
  show_references("after they ran", event);
  CHECK(clReleaseEvent(event));
  CHECK(clReleaseEvent(gate));
  show_references("after the events' release", NULL);

  launch_after(&bench, NULL, &event);
  launch(&bench, 3);
  CHECK(clFlush(bench.queue));
  show_references("after launches that nobody waited for", event);
}

// callbacks

static atomic_int destroyed_buffers, destroyed_contexts, completions, builds;
static cl_event awaited;

static void CL_CALLBACK buffer_destroyed(UNUSED cl_mem buffer, void *digit) {
  destroyed_buffers = destroyed_buffers * 10 + (int)(intptr_t)digit;
}

static void CL_CALLBACK context_destroyed(UNUSED cl_context context, void *counter) {
  ++*(atomic_int *)counter;
}

static void CL_CALLBACK built(UNUSED cl_program program, void *counter) {
  ++*(atomic_int *)counter;
}

static void CL_CALLBACK completed(cl_event event, cl_int status, void *counter) {
  REQUIRE(event == awaited && status == CL_COMPLETE);
  ++*(atomic_int *)counter;
}

static void show_callbacks(const char *when) {
  wait_until_other_threads_sleep();
  say("%s: completions %d builds %d buffers %d contexts %d", when, completions, builds,
      destroyed_buffers, destroyed_contexts);
}

static void callbacks(void) {
  SHOW(clSetMemObjectDestructorCallback(bench.cells, buffer_destroyed, (void *)1));
  SHOW(clSetMemObjectDestructorCallback(bench.cells, buffer_destroyed, (void *)2));
  SHOW(clSetContextDestructorCallback(bench.context, context_destroyed, &destroyed_contexts));

  cl_program program = new_program(bench.context, BUMP_SOURCE);
  SHOW(clBuildProgram(program, 0, NULL, NULL, built, &builds));
  show_callbacks("after the build");
  CHECK(clReleaseProgram(program));

  launch_after(&bench, NULL, &awaited);
  SHOW(clSetEventCallback(awaited, CL_COMPLETE, completed, &completions));
  CHECK(clFinish(bench.queue));
  show_callbacks("after the launch");
  SHOW(clSetEventCallback(awaited, CL_COMPLETE, completed, &completions));
  SHOW(clSetEventCallback(awaited, CL_COMPLETE, NULL, NULL));
  SHOW(clSetEventCallback(awaited, 77, completed, &completions));
  show_callbacks("after a late callback");
  CHECK(clReleaseEvent(awaited));

  launch_and_finish(&bench, 10);
  show_callbacks("before the release");
  close_bench(&bench);
  show_callbacks("after the release");
}

// arguments

static void null_objects(void) {
  size_t size;
  SHOW(clGetPlatformIDs(0, NULL, NULL));
  SHOW(clGetDeviceIDs(bench.platform, CL_DEVICE_TYPE_ALL, 0, NULL, NULL));
  SHOW(clGetDeviceInfo(NULL, CL_DEVICE_NAME, 0, NULL, &size));
  SHOW(clGetCommandQueueInfo(NULL, CL_QUEUE_PROPERTIES, 0, NULL, &size));
  SHOW(clGetEventInfo(NULL, CL_EVENT_REFERENCE_COUNT, 0, NULL, &size));
  SHOW(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, &size));
  SHOW(clRetainEvent(NULL));
  SHOW(clReleaseEvent(NULL));
  SHOW(clReleaseMemObject(NULL));
  SHOW(clReleaseCommandQueue(NULL));
  SHOW(clReleaseContext(NULL));
  SHOW(clFinish(NULL));
  SHOW(clWaitForEvents(0, NULL));
  SHOW(clWaitForEvents(1, NULL));
  SHOW(clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL));
  SHOW(clSetKernelArg(NULL, 0, 0, NULL));
  SHOW(clEnqueueNDRangeKernel(NULL, bench.kernel, 1, NULL, &GLOBAL, NULL, 0, NULL, NULL));
  SHOW_NEW(clCreateContext(NULL, 0, NULL, NULL, NULL, &error));
  SHOW_NEW(clCreateCommandQueue(NULL, bench.device, 0, &error));
  SHOW_NEW(clCreateCommandQueue(bench.context, NULL, 0, &error));
  SHOW_NEW(clCreateCommandQueueWithProperties(bench.context, NULL, NULL, &error));
  SHOW_NEW(clCreateBuffer(NULL, 0, 4, NULL, &error));
}

static void bad_creations(cl_context context) {
  const char *no_string = NULL;
  SHOW_NEW(clCreateBuffer(context, 0, 0, NULL, &error));
  SHOW_NEW(clCreateBuffer(context, 0, SIZE_MAX, NULL, &error));
  SHOW_NEW(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &error));
  SHOW_NEW(clCreateSubBuffer(bench.cells, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &error));
  SHOW_NEW(clCreateImage(context, 0, NULL, NULL, NULL, &error));
  SHOW_NEW(clCreateProgramWithSource(context, 0, NULL, NULL, &error));
  SHOW_NEW(clCreateProgramWithSource(context, 1, &no_string, NULL, &error));
  SHOW_NEW(clCreateProgramWithBinary(context, 1, &bench.device, NULL, NULL, NULL, &error));
  SHOW_NEW(clCreateKernel(bench.program, NULL, &error));
  SHOW_NEW(clCreateKernel(bench.program, "", &error));
  SHOW(clCreateKernel(bench.program, "absent", NULL) == NULL);
  SHOW(clGetExtensionFunctionAddressForPlatform(bench.platform, "clEnqueueAbsentEXT") == NULL);
}

static void bad_commands(cl_command_queue queue, cl_kernel kernel, cl_mem cells) {
  cl_event event = (cl_event)UNTOUCHED, no_event = NULL;
  size_t odd = 7;
  int cell = 0;
  SHOW(clEnqueueMarker(queue, NULL));
  SHOW(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
  SHOW(clEnqueueMarkerWithWaitList(queue, 1, NULL, &event));
  SHOW(clEnqueueNDRangeKernel(queue, kernel, 0, NULL, &GLOBAL, NULL, 0, NULL, &event));
  SHOW(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &GLOBAL, &odd, 0, NULL, &event));
  SHOW(clEnqueueWriteBuffer(queue, cells, CL_TRUE, 0, 4, &cell, 1, NULL, &event));
  SHOW(clEnqueueWriteBuffer(queue, cells, CL_TRUE, 0, 4, &cell, 1, &no_event, &event));
  SHOW(clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, &cell, 0, NULL, &event));
  SHOW(clEnqueueReadBuffer(queue, cells, CL_TRUE, 0, 4, NULL, 0, NULL, &event));
  SHOW(clEnqueueReadBuffer(queue, cells, CL_TRUE, 1 << 20, 4, &cell, 0, NULL, &event));
  SHOW(clEnqueueReadBufferRect(queue, cells, 1, NULL, NULL, NULL, 0, 0, 0, 0, &cell, 0, NULL, &event));
  SHOW(clEnqueueFillBuffer(queue, cells, NULL, 4, 0, 4, 0, NULL, &event));
  SHOW(clEnqueueMigrateMemObjects(queue, 1, NULL, 0, 0, NULL, &event));
  SHOW(clEnqueueUnmapMemObject(queue, cells, &cell, 0, NULL, &event));
  SHOW_NEW(clEnqueueMapBuffer(queue, cells, CL_TRUE, CL_MAP_READ, 0, 1 << 20, 0, NULL, &event, &error));
  SHOW(event == (cl_event)UNTOUCHED);
  SHOW(clSetKernelArg(kernel, 9, sizeof cells, &cells));
  SHOW(clSetKernelArg(kernel, 0, 1, &cells));
  SHOW(clFinish(queue));
}

static void arguments(void) {
  null_objects();
  bad_creations(bench.context);
  bad_commands(bench.queue, bench.kernel, bench.cells);
}

// wild

static void wild(void) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void *bad = pages + page;
  REQUIRE(mprotect(bad, page, PROT_NONE) == 0);
  cl_command_queue queue = bench.queue;
  cl_kernel kernel = bench.kernel;

  SHOW(clEnqueueNDRangeKernel(NULL, kernel, 3, bad, bad, bad, 5, bad, bad));
  SHOW(clEnqueueNDRangeKernel(queue, kernel, 0, bad, bad, bad, 0, NULL, bad));
  SHOW(clEnqueueNDRangeKernel(queue, kernel, UINT32_MAX, bad, bad, bad, 0, NULL, NULL));
  SHOW(clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, bad, UINT32_MAX, bad, bad));
  SHOW(clEnqueueReadBufferRect(queue, NULL, 1, bad, bad, bad, 0, 0, 0, 0, bad, 0, NULL, NULL));
  SHOW(clEnqueueFillBuffer(queue, NULL, bad, SIZE_MAX, 0, 4, 0, NULL, NULL));
  SHOW(clEnqueueMigrateMemObjects(queue, 0, bad, 0, 0, NULL, NULL));
  SHOW(clEnqueueMarkerWithWaitList(queue, 0, bad, NULL));
  SHOW(clSetKernelArg(kernel, 9, 8, bad));
  SHOW(clSetKernelArg(kernel, 9, SIZE_MAX, bad));
  SHOW(clWaitForEvents(0, bad));
  SHOW(clBuildProgram(bench.program, 1, NULL, bad, NULL, NULL));
  SHOW(clGetCommandQueueInfo(queue, 0x7777, 8, bad, bad));
  SHOW_NEW(clCreateBuffer(bench.context, CL_MEM_COPY_HOST_PTR, 0, bad, &error));
  SHOW_NEW(clCreateProgramWithSource(bench.context, 0, bad, bad, &error));
  SHOW_NEW(clCreateKernel(NULL, bad, &error));
  SHOW_NEW(clCreateCommandQueueWithProperties(NULL, bench.device, bad, &error));

  // Valid arguments that end where readable memory does: one byte too many is a crash.
  size_t *global = (size_t *)bad - 1;
  *global = CELLS;
  SHOW(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, global, NULL, 0, NULL, NULL));
  cl_queue_properties *empty_list = (cl_queue_properties *)bad - 1;
  *empty_list = 0;
  SHOW_NEW(clCreateCommandQueueWithProperties(bench.context, bench.device, empty_list, &error));
  SHOW(clFinish(queue));
}

// process

static void show_descriptors(void) {
  printf("open descriptors:");
  for (int descriptor = 0; descriptor < 4096; descriptor++)
    if (fcntl(descriptor, F_GETFD) != -1) printf(" %d", descriptor);
  putchar('\n');
}

static void show_signals(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    const char *handler = action.sa_handler == SIG_DFL   ? "default"
                          : action.sa_handler == SIG_IGN ? "ignored"
                                                         : "handled";
    say("signal %d: %s, blocked %d", number, handler, sigismember(&blocked, number));
  }
}

// Enough calls that a profiler has to grow its file in the middle of one.
static void show_errno(void) {
  int changed = 0;
  for (int i = 0; i < 200000; i++) {
    errno = EDOM;
    clSetKernelArg(bench.kernel, i % 1000 ? 0 : 9, sizeof bench.cells, &bench.cells);
    changed += errno != EDOM;
  }
  say("clSetKernelArg changed errno %d times", changed);
}

static void process(void) {
  launch_and_finish(&bench, 10);
  wait_until_other_threads_sleep();
  show_descriptors();
  show_errno();
  wait_until_other_threads_sleep();
  show_descriptors();
  SHOW(waitpid(-1, NULL, WNOHANG));
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*show)(void);
  } TOPICS[] = {{"queues", queues},       {"events", events},       {"references", references},
                {"callbacks", callbacks}, {"arguments", arguments}, {"wild", wild},
                {"process", process}};
  for (size_t i = 0; argc == 2 && i < COUNT_OF(TOPICS); i++) {
    if (!same(argv[1], TOPICS[i].name)) continue;
    // Before OpenCL, because PoCL installs handlers only when its cache is cold.
    if (TOPICS[i].show == process) show_signals();
    cl_uint platforms;
    CHECK(clGetPlatformIDs(0, NULL, &platforms));
    say("%u platforms", platforms);
    bench = open_bench(0);
    TOPICS[i].show();
    say("done");
    return 0;
  }
  FAIL("usage: invisible queues|events|references|callbacks|arguments|wild|process");
}
