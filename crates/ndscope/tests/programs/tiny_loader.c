// A shared library: a loader that, like the CUDA toolkit's, reads OCL_ICD_FILENAMES and then the
// vendors folder, and knows nothing of layers. It has just the functions of opens_library.c.
#include "base.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <glob.h>

#define TABLE(object) (*(const cl_icd_dispatch **)(object))

static cl_platform_id known[16];
static cl_uint known_count;

// A driver with no platform is closed again, which whoever patched tables from it must survive.
static void add_driver(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return;
  void *(*look_up)(const char *) = dlsym(library, "clGetExtensionFunctionAddress");
  cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) =
      look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
  cl_uint count = 0;
  cl_platform_id platform;
  if (!list || list(0, NULL, &count) != CL_SUCCESS || count == 0 || list(1, &platform, NULL)) {
    dlclose(library);
    return;
  }
  for (cl_uint i = 0; i < known_count; i++)
    if (known[i] == platform) return;
  if (known_count < COUNT_OF(known)) known[known_count++] = platform;
}

// Split in place, as the CUDA toolkit's loader does: getenv then gives only the first entry.
static void add_listed_drivers(char *list) {
  for (char *path; (path = strsep(&list, ":"));)
    if (*path) add_driver(path);
}

// No slash is added after the folder: the CUDA 12 loader adds none either.
static void add_vendors(const char *folder) {
  char text[4096];
  snprintf(text, sizeof text, "%s*.icd", folder);
  glob_t found;
  if (glob(text, 0, NULL, &found) != 0) return;
  for (size_t i = 0; i < found.gl_pathc; i++) {
    FILE *file = fopen(found.gl_pathv[i], "r");
    if (!file) continue;
    if (fscanf(file, "%4095[^\n]", text) == 1) add_driver(text);
    fclose(file);
  }
  globfree(&found);
}

static void find_drivers(void) {
  char *listed = getenv("OCL_ICD_FILENAMES");
  if (listed) add_listed_drivers(listed);
  const char *folder = getenv("OCL_ICD_VENDORS");
  add_vendors(folder ? folder : "/etc/OpenCL/vendors/");
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_drivers);
  for (cl_uint i = 0; platforms && i < room && i < known_count; i++) platforms[i] = known[i];
  if (count) *count = known_count;
  return known_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void *value,
                         size_t *size) {
  return TABLE(platform)->clGetPlatformInfo(platform, query, room, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count) {
  return TABLE(platform)->clGetDeviceIDs(platform, type, room, devices, count);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *data, cl_int *error) {
  return TABLE(devices[0])->clCreateContext(properties, count, devices, notify, data, error);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *error) {
  return TABLE(context)->clCreateCommandQueue(context, device, flags, error);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error) {
  return TABLE(context)->clCreateBuffer(context, flags, size, host, error);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error) {
  return TABLE(context)->clCreateProgramWithSource(context, count, strings, lengths, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data) {
  return TABLE(program)->clBuildProgram(program, count, devices, options, notify, data);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
  return TABLE(program)->clCreateKernel(program, name, error);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  return TABLE(kernel)->clSetKernelArg(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  return TABLE(queue)->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                              wait_count, wait_list, event);
}

cl_int clFinish(cl_command_queue queue) { return TABLE(queue)->clFinish(queue); }
