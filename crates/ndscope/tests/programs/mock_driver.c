// A shared library: a driver whose platform is "Mock". It runs no kernel, but its commands take
// real time, one after the other, and are stamped by a clock that can be made to misbehave.
//   MOCK_KERNEL_US        how long each command takes (100)
//   MOCK_INSTANT_MARKERS=1  markers end at once, wherever they stand
//   MOCK_CLOCK_OFFSET_NS  what the device's clock adds to CLOCK_MONOTONIC (0)
//   MOCK_CLOCK_PPM        how much faster it runs (0)
//   MOCK_CLOCK_BROKEN=1   every command is stamped 0, 1, 2, 3, as rusticl 22 does
//   MOCK_ADDRESS=uuid|pci|amd  how it tells that it is the second GPU of mock_nvml.c, on bus 0x11
// It also has OpenGL acquire and release, a vendor's function, clEnqueueMysteryMOCK, and
// questionsMOCK, which says how often the calling thread has asked for an event's status.
#include "base.h"

#include <CL/cl_icd.h>

// Entry points must take the parameters that OpenCL gives them, and a mock needs few.
#pragma GCC diagnostic ignored "-Wunused-parameter"

// One shape for all objects; each kind uses the fields that it needs.
typedef struct {
  const cl_icd_dispatch *table;
  atomic_uint references;
  void *context, *queue, *program;
  cl_command_queue_properties flags;
  char *text;
  size_t bytes;
  cl_command_type command;
  int64_t queued, start, end;
} Object;

static const cl_icd_dispatch TABLE;
static Object the_platform = {.table = &TABLE}, the_device = {.table = &TABLE};

static int64_t command_ns, offset_ns, loaded_at, busy_until;
static double drift;
static bool broken, instant_markers;
static _Thread_local long questions;
static pthread_mutex_t timeline = PTHREAD_MUTEX_INITIALIZER;

// Clocks

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void sleep_until(int64_t ns) {
  struct timespec time = {ns / 1000000000, ns % 1000000000};
  while (now() < ns) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static cl_ulong on_device_clock(int64_t ns) {
  return ns + offset_ns + (int64_t)((ns - loaded_at) * drift);
}

static const char *setting(const char *name, const char *otherwise) {
  return getenv(name) ? getenv(name) : otherwise;
}

__attribute__((constructor)) static void read_settings(void) {
  loaded_at = now();
  command_ns = atoll(setting("MOCK_KERNEL_US", "100")) * 1000;
  offset_ns = atoll(setting("MOCK_CLOCK_OFFSET_NS", "0"));
  drift = atof(setting("MOCK_CLOCK_PPM", "0")) / 1e6;
  broken = same(setting("MOCK_CLOCK_BROKEN", "0"), "1");
  instant_markers = same(setting("MOCK_INSTANT_MARKERS", "0"), "1");
}

// Objects

static void *create(Object fields, cl_int *error) {
  Object *object = malloc(sizeof *object);
  *object = fields;
  object->table = &TABLE;
  object->references = 1;
  if (error) *error = CL_SUCCESS;
  return object;
}

static cl_int retain(Object *object) {
  object->references++;
  return CL_SUCCESS;
}

// Wiped before it is freed, so that a later use crashes instead of passing by luck.
static cl_int release(Object *object) {
  if (--object->references > 0) return CL_SUCCESS;
  if (object->program) release(object->program);
  free(object->text);
  explicit_bzero(object, sizeof *object);
  free(object);
  return CL_SUCCESS;
}

static cl_int succeed(void) { return CL_SUCCESS; }

static cl_int refuse(void) { return CL_INVALID_OPERATION; }

static cl_int list_one(Object *only, cl_uint room, Object **objects, cl_uint *count) {
  if (objects && room > 0) objects[0] = only;
  if (count) *count = 1;
  return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint room, Object **platforms, cl_uint *count) {
  return list_one(&the_platform, room, platforms, count);
}

static cl_int list_devices(Object *platform, cl_device_type type, cl_uint room, Object **devices,
                           cl_uint *count) {
  if (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT))
    return list_one(&the_device, room, devices, count);
  if (count) *count = 0;
  return CL_DEVICE_NOT_FOUND;
}

static void *create_context(const void *properties, cl_uint count, const void *devices,
                            void *notify, void *data, cl_int *error) {
  return create((Object){0}, error);
}

static void *create_queue(Object *context, Object *device, cl_command_queue_properties flags,
                          cl_int *error) {
  return create((Object){.context = context, .flags = flags}, error);
}

static void *create_queue_from_list(Object *context, Object *device,
                                    const cl_queue_properties *list, cl_int *error) {
  cl_command_queue_properties flags = 0;
  for (; list && list[0]; list += 2)
    if (list[0] == CL_QUEUE_PROPERTIES) flags = list[1];
  return create_queue(context, device, flags, error);
}

static void *create_buffer(Object *context, cl_mem_flags flags, size_t bytes, void *host,
                           cl_int *error) {
  return create((Object){.context = context, .bytes = bytes}, error);
}

static void *create_gl_buffer(Object *context, cl_mem_flags flags, cl_uint name, cl_int *error) {
  return create_buffer(context, flags, 4096, NULL, error);
}

static void *create_program(Object *context, cl_uint count, const char **strings,
                            const size_t *lengths, cl_int *error) {
  size_t length = lengths && lengths[0] ? lengths[0] : strlen(strings[0]);
  return create((Object){.context = context, .text = strndup(strings[0], length)}, error);
}

static void *create_kernel(Object *program, const char *name, cl_int *error) {
  retain(program);
  return create((Object){.context = program->context, .program = program, .text = strdup(name)},
                error);
}

// Commands. Wait lists need no look: everything earlier on the one timeline ends earlier.

static cl_int enqueue(Object *queue, cl_command_type command, cl_bool blocking, Object **event) {
  Object fields = {
      .context = queue->context, .queue = queue, .flags = queue->flags, .command = command};
  pthread_mutex_lock(&timeline);
  fields.queued = now();
  if (instant_markers && command == CL_COMMAND_MARKER) {
    fields.start = fields.end = fields.queued;
  } else {
    fields.start = fields.queued > busy_until ? fields.queued : busy_until;
    queue->end = busy_until = fields.end = fields.start + command_ns;
  }
  pthread_mutex_unlock(&timeline);
  if (event) *event = create(fields, NULL);
  if (blocking) sleep_until(fields.end);
  return CL_SUCCESS;
}

#define WAIT_LIST cl_uint wait_count, Object **wait_list, Object **event

static cl_int enqueue_kernel(Object *queue, Object *kernel, cl_uint dimensions, const void *offset,
                             const void *global, const void *local, WAIT_LIST) {
  return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, event);
}

static cl_int enqueue_read(Object *queue, Object *buffer, cl_bool blocking, size_t offset,
                           size_t bytes, void *host, WAIT_LIST) {
  memset(host, 0, bytes);
  return enqueue(queue, CL_COMMAND_READ_BUFFER, blocking, event);
}

static cl_int enqueue_write(Object *queue, Object *buffer, cl_bool blocking, size_t offset,
                            size_t bytes, const void *host, WAIT_LIST) {
  return enqueue(queue, CL_COMMAND_WRITE_BUFFER, blocking, event);
}

static cl_int enqueue_marker(Object *queue, WAIT_LIST) {
  return enqueue(queue, CL_COMMAND_MARKER, CL_FALSE, event);
}

static cl_int enqueue_acquire(Object *queue, cl_uint count, Object **objects, WAIT_LIST) {
  return enqueue(queue, CL_COMMAND_ACQUIRE_GL_OBJECTS, CL_FALSE, event);
}

static cl_int enqueue_release(Object *queue, cl_uint count, Object **objects, WAIT_LIST) {
  return enqueue(queue, CL_COMMAND_RELEASE_GL_OBJECTS, CL_FALSE, event);
}

static cl_int enqueue_mystery(Object *queue, Object **event) {
  enum { COMMAND_MYSTERY = 0x7fff };
  return enqueue(queue, COMMAND_MYSTERY, CL_FALSE, event);
}

static cl_int finish(Object *queue) {
  pthread_mutex_lock(&timeline);
  int64_t end = queue->end;
  pthread_mutex_unlock(&timeline);
  sleep_until(end);
  return CL_SUCCESS;
}

static cl_int wait_for_events(cl_uint count, Object **events) {
  for (cl_uint i = 0; i < count; i++) sleep_until(events[i]->end);
  return CL_SUCCESS;
}

static cl_int status_of(const Object *event) {
  int64_t time = now();
  return time >= event->end ? CL_COMPLETE : time >= event->start ? CL_RUNNING : CL_SUBMITTED;
}

// Queries. Their numbers are unique across OpenCL, so one function answers for every kind.

static cl_int answer(const void *data, size_t bytes, size_t room, void *value, size_t *size) {
  if (value && room < bytes) return CL_INVALID_VALUE;
  if (value) memcpy(value, data, bytes);
  if (size) *size = bytes;
  return CL_SUCCESS;
}

#define VALUE(type, ...) return answer(&(type){__VA_ARGS__}, sizeof(type), room, value, size)
#define TEXT(text) return answer(text, strlen(text) + 1, room, value, size)

static cl_int get_info(Object *object, cl_uint query, size_t room, void *value, size_t *size) {
  switch (query) {
  case CL_PLATFORM_NAME: TEXT("Mock");
  case CL_PLATFORM_ICD_SUFFIX_KHR: TEXT("MOCK");
  case CL_PLATFORM_EXTENSIONS: TEXT("cl_khr_icd");
  case CL_PLATFORM_VENDOR: case CL_DEVICE_VENDOR: TEXT("ndscope's tests");
  case CL_PLATFORM_VERSION: case CL_DEVICE_VERSION: TEXT("OpenCL 1.2 Mock");
  case CL_PLATFORM_PROFILE: case CL_DEVICE_PROFILE: TEXT("FULL_PROFILE");
  case CL_DEVICE_NAME: TEXT("Mock device");
  case CL_DRIVER_VERSION: TEXT("1.0");
  case CL_DEVICE_OPENCL_C_VERSION: TEXT("OpenCL C 1.2");
  case CL_DEVICE_EXTENSIONS:
    if (same(setting("MOCK_ADDRESS", ""), "uuid")) TEXT("cl_khr_device_uuid");
    if (same(setting("MOCK_ADDRESS", ""), "pci")) TEXT("cl_khr_pci_bus_info");
    if (same(setting("MOCK_ADDRESS", ""), "amd")) TEXT("cl_amd_device_attribute_query");
    TEXT("cl_khr_gl_sharing cl_mock_mystery");
  case CL_DEVICE_UUID_KHR: VALUE(cl_uchar[CL_UUID_SIZE_KHR], 0x12, 0x34, [15] = 1);
  case CL_DEVICE_PCI_BUS_INFO_KHR: VALUE(cl_device_pci_bus_info_khr, .pci_bus = 0x11);
  case CL_DEVICE_TOPOLOGY_AMD:
    VALUE(cl_device_topology_amd, .pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, .bus = 0x11});
  case CL_DEVICE_PLATFORM: VALUE(void *, &the_platform);
  case CL_DEVICE_TYPE: VALUE(cl_device_type, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_QUEUE_PROPERTIES: VALUE(cl_bitfield, CL_QUEUE_PROFILING_ENABLE);
  case CL_DEVICE_GLOBAL_MEM_SIZE: case CL_DEVICE_MAX_MEM_ALLOC_SIZE: VALUE(cl_ulong, 1 << 30);
  case CL_DEVICE_LOCAL_MEM_SIZE: VALUE(cl_ulong, 1 << 15);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: case CL_KERNEL_WORK_GROUP_SIZE: VALUE(size_t, 256);
  case CL_DEVICE_PROFILING_TIMER_RESOLUTION: VALUE(size_t, 1);
  case CL_DEVICE_AVAILABLE: case CL_DEVICE_MAX_COMPUTE_UNITS: case CL_CONTEXT_NUM_DEVICES:
  case CL_PROGRAM_NUM_DEVICES: case CL_KERNEL_NUM_ARGS: VALUE(cl_uint, 1);
  case CL_CONTEXT_DEVICES: case CL_QUEUE_DEVICE: case CL_PROGRAM_DEVICES:
    VALUE(void *, &the_device);
  case CL_QUEUE_CONTEXT: case CL_MEM_CONTEXT: case CL_PROGRAM_CONTEXT: case CL_KERNEL_CONTEXT:
  case CL_EVENT_CONTEXT: VALUE(void *, object->context);
  case CL_CONTEXT_REFERENCE_COUNT: case CL_QUEUE_REFERENCE_COUNT: case CL_MEM_REFERENCE_COUNT:
  case CL_PROGRAM_REFERENCE_COUNT: case CL_KERNEL_REFERENCE_COUNT: case CL_EVENT_REFERENCE_COUNT:
    VALUE(cl_uint, object->references);
  case CL_QUEUE_PROPERTIES: VALUE(cl_bitfield, object->flags);
  case CL_MEM_TYPE: VALUE(cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
  case CL_MEM_SIZE: VALUE(size_t, object->bytes);
  case CL_PROGRAM_SOURCE: case CL_KERNEL_FUNCTION_NAME: TEXT(object->text);
  case CL_PROGRAM_BUILD_STATUS: VALUE(cl_build_status, CL_BUILD_SUCCESS);
  case CL_PROGRAM_BUILD_LOG: case CL_PROGRAM_BUILD_OPTIONS: TEXT("");
  case CL_KERNEL_PROGRAM: VALUE(void *, object->program);
  case CL_KERNEL_LOCAL_MEM_SIZE: case CL_KERNEL_PRIVATE_MEM_SIZE: VALUE(cl_ulong, 0);
  case CL_EVENT_COMMAND_QUEUE: VALUE(void *, object->queue);
  case CL_EVENT_COMMAND_TYPE: VALUE(cl_command_type, object->command);
  case CL_EVENT_COMMAND_EXECUTION_STATUS: questions++; VALUE(cl_int, status_of(object));
  default: return CL_INVALID_VALUE;
  }
}

static cl_int get_info_on_device(Object *object, Object *device, cl_uint query, size_t room,
                                 void *value, size_t *size) {
  return get_info(object, query, room, value, size);
}

static cl_int get_stamp(Object *event, cl_uint query, size_t room, void *value, size_t *size) {
  if (!(event->flags & CL_QUEUE_PROFILING_ENABLE) || status_of(event) != CL_COMPLETE)
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  int64_t stamps[] = {event->queued, event->queued, event->start, event->end};
  cl_uint index = query - CL_PROFILING_COMMAND_QUEUED;
  if (index >= COUNT_OF(stamps)) return CL_INVALID_VALUE;
  VALUE(cl_ulong, broken ? index : on_device_clock(stamps[index]));
}

// Entry points

static long count_questions(void) { return questions; }

static void *look_up(const char *name) {
  if (same(name, "clIcdGetPlatformIDsKHR")) return list_platforms;
  if (same(name, "clGetPlatformInfo")) return get_info;
  if (same(name, "clEnqueueMysteryMOCK")) return enqueue_mystery;
  if (same(name, "questionsMOCK")) return count_questions;
  return NULL;
}

static void *look_up_on_platform(Object *platform, const char *name) { return look_up(name); }

void *clGetExtensionFunctionAddress(const char *name) { return look_up(name); }

#define SLOT(name, function) .name = (void *)function
#define COUNTED(kind) SLOT(clRetain##kind, retain), SLOT(clRelease##kind, release)

// Read-only once loaded, as rusticl's is. The slots that are not named stay NULL.
static const cl_icd_dispatch TABLE = {
    COUNTED(Context),
    COUNTED(CommandQueue),
    COUNTED(MemObject),
    COUNTED(Program),
    COUNTED(Kernel),
    COUNTED(Event),
    SLOT(clRetainDevice, succeed),
    SLOT(clReleaseDevice, succeed),
    SLOT(clGetPlatformIDs, list_platforms),
    SLOT(clGetDeviceIDs, list_devices),
    SLOT(clGetExtensionFunctionAddress, look_up),
    SLOT(clGetExtensionFunctionAddressForPlatform, look_up_on_platform),
    SLOT(clGetPlatformInfo, get_info),
    SLOT(clGetDeviceInfo, get_info),
    SLOT(clGetContextInfo, get_info),
    SLOT(clGetCommandQueueInfo, get_info),
    SLOT(clGetMemObjectInfo, get_info),
    SLOT(clGetImageInfo, get_info),
    SLOT(clGetProgramInfo, get_info),
    SLOT(clGetKernelInfo, get_info),
    SLOT(clGetEventInfo, get_info),
    SLOT(clGetProgramBuildInfo, get_info_on_device),
    SLOT(clGetKernelWorkGroupInfo, get_info_on_device),
    SLOT(clGetEventProfilingInfo, get_stamp),
    SLOT(clCreateContext, create_context),
    SLOT(clCreateCommandQueue, create_queue),
    SLOT(clCreateCommandQueueWithProperties, create_queue_from_list),
    SLOT(clCreateBuffer, create_buffer),
    SLOT(clCreateFromGLBuffer, create_gl_buffer),
    SLOT(clCreateProgramWithSource, create_program),
    SLOT(clCreateKernel, create_kernel),
    SLOT(clBuildProgram, succeed),
    SLOT(clSetKernelArg, succeed),
    SLOT(clEnqueueNDRangeKernel, enqueue_kernel),
    SLOT(clEnqueueReadBuffer, enqueue_read),
    SLOT(clEnqueueWriteBuffer, enqueue_write),
    SLOT(clEnqueueMarkerWithWaitList, enqueue_marker),
    SLOT(clEnqueueAcquireGLObjects, enqueue_acquire),
    SLOT(clEnqueueReleaseGLObjects, enqueue_release),
    SLOT(clFlush, succeed),
    SLOT(clFinish, finish),
    SLOT(clWaitForEvents, wait_for_events),
    SLOT(clGetKernelArgInfo, refuse),
    SLOT(clSetEventCallback, refuse),
    SLOT(clSetMemObjectDestructorCallback, refuse),
    SLOT(clGetDeviceAndHostTimer, refuse),
    SLOT(clGetHostTimer, refuse),
#ifdef MORE_SLOTS
    MORE_SLOTS
#endif
};
