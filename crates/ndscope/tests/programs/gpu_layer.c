// A shared library: a loader layer under which every device says that it is a GPU.
#include "layer.h"

static cl_int CL_API_CALL describe(cl_device_id device, cl_device_info query, size_t room, void *value, size_t *size) {
  cl_int status = next->clGetDeviceInfo(device, query, room, value, size);
  if (status == CL_SUCCESS && value && query == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  return status;
}

static void add_functions(void) { own.clGetDeviceInfo = describe; }
