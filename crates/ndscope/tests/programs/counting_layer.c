// A shared library: a loader layer that appends one byte to $LAUNCH_TALLY for each launch.
// It stands for a user's own layer, and gives a count that owes nothing to ndscope.
#include "layer.h"

#include <fcntl.h>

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

static void add_functions(void) {
  const char *path = getenv("LAUNCH_TALLY");
  REQUIRE(path);
  tally = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  own.clEnqueueNDRangeKernel = count_launch;
}
