// A shared library: a loader layer that appends one byte to $LAUNCH_TALLY for each launch.
// It stands for a user's own layer, and gives a count that owes nothing to ndscope.
#include "base.h"

#include <CL/cl_layer.h>
#include <fcntl.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch own;
static int tally = -1;

static cl_int CL_API_CALL count_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t *offset, const size_t *global,
                                       const size_t *local, cl_uint wait_count,
                                       const cl_event *wait_list, cl_event *event) {
  cl_int error = next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                              wait_count, wait_list, event);
  if (error == CL_SUCCESS) REQUIRE(write(tally, ".", 1) == 1);
  return error;
}

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *value, size_t *size) {
  cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (query != CL_LAYER_API_VERSION || (value && room < sizeof version)) return CL_INVALID_VALUE;
  if (value) memcpy(value, &version, sizeof version);
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint slots, const cl_icd_dispatch *target, cl_uint *own_slots,
                   const cl_icd_dispatch **table) {
  const char *path = getenv("LAUNCH_TALLY");
  REQUIRE(path);
  tally = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  cl_uint known_slots = sizeof own / sizeof(void *);
  *own_slots = slots < known_slots ? slots : known_slots;
  memcpy(&own, target, *own_slots * sizeof(void *));
  own.clEnqueueNDRangeKernel = count_launch;
  next = target;
  *table = &own;
  return CL_SUCCESS;
}
