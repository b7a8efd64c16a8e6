// opens_library [--driver] LIBRARY...
// Links no loader. Opens every LIBRARY, then launches `bump` 10 times through each.
// With --driver they are drivers, called through their dispatch tables with no loader at all.
#include "base.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#define LAUNCH_FUNCTIONS(X)                                                              \
  X(clGetPlatformInfo) X(clGetDeviceIDs) X(clCreateContext) X(clCreateCommandQueue)      \
  X(clCreateBuffer) X(clCreateProgramWithSource) X(clBuildProgram) X(clCreateKernel)     \
  X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clFinish)

typedef struct {
  cl_icd_dispatch cl;
  cl_platform_id platform;
} Entrance;

static void *symbol(void *library, const char *name) {
  void *address = dlsym(library, name);
  if (!address) FAIL("%s", dlerror());
  return address;
}

static Entrance enter_loader(void *library) {
  Entrance in = {0};
#define LOAD(name) in.cl.name = symbol(library, #name);
  LOAD(clGetPlatformIDs)
  LAUNCH_FUNCTIONS(LOAD)

  cl_platform_id platforms[16];
  cl_uint count;
  CHECK(in.cl.clGetPlatformIDs(COUNT_OF(platforms), platforms, &count));
  say("%u platforms", count);
  for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++) {
    char name[256];
    CHECK(in.cl.clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (strstr(name, wanted_platform())) in.platform = platforms[i];
  }
  REQUIRE(in.platform);
  return in;
}

static Entrance enter_driver(void *library) {
  void *(*look_up)(const char *) = symbol(library, "clGetExtensionFunctionAddress");
  cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = look_up("clIcdGetPlatformIDsKHR");
  Entrance in = {0};
  CHECK(list(1, &in.platform, NULL));
  const cl_icd_dispatch *table = *(cl_icd_dispatch **)in.platform;
#define COPY(name) in.cl.name = table->name;
  LAUNCH_FUNCTIONS(COPY)
  return in;
}

static void launch_through(const cl_icd_dispatch *cl, cl_platform_id platform) {
  const char *source = BUMP_SOURCE;
  size_t global = CELLS;
  cl_device_id device;
  CHECK(cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = cl->clCreateCommandQueue(context, device, 0, NULL);
  cl_mem cells = cl->clCreateBuffer(context, 0, CELLS * sizeof(int), NULL, NULL);
  cl_program program = cl->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel kernel = cl->clCreateKernel(program, "bump", NULL);
  CHECK(cl->clSetKernelArg(kernel, 0, sizeof cells, &cells));
  for (int i = 0; i < 10; i++)
    CHECK(cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
  CHECK(cl->clFinish(queue));
}

int main(int argc, char **argv) {
  bool drivers = argc > 1 && same(argv[1], "--driver");
  Entrance entrances[4];
  size_t count = 0;
  for (int i = 1 + drivers; i < argc && count < COUNT_OF(entrances); i++) {
    void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
    if (!library) FAIL("%s", dlerror());
    entrances[count++] = drivers ? enter_driver(library) : enter_loader(library);
  }
  if (count == 0) FAIL("usage: opens_library [--driver] LIBRARY...");
  for (size_t i = 0; i < count; i++) launch_through(&entrances[i].cl, entrances[i].platform);
  say("launched %zu", 10 * count);
  // Long enough for a watcher to see the driver among the mapped files.
  if (drivers) sleep_ms(500);
  return 0;
}
