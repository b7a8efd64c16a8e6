// memory
// Allocates 12 MiB over its life, but at most 6 MiB at once, beside the 256 bytes of the bench.
#include "common.h"

enum { MIB = 1 << 20 };

int main(void) {
  Bench bench = open_bench(0);
  launch_and_finish(&bench, 1);
  cl_mem kept = new_buffer(&bench, 2 * MIB);
  CHECK(clReleaseMemObject(new_buffer(&bench, 3 * MIB)));

  // Neither a sub-buffer nor a refused allocation takes memory.
  cl_mem parent = new_buffer(&bench, 4 * MIB);
  cl_buffer_region part = {0, MIB};
  cl_mem child = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, NULL);
  REQUIRE(!clCreateBuffer(bench.context, CL_MEM_COPY_HOST_PTR, 64 * MIB, NULL, NULL));
  CHECK(clReleaseMemObject(child));
  CHECK(clReleaseMemObject(parent));

  CHECK(clReleaseMemObject(new_buffer(&bench, 3 * MIB)));
  CHECK(clReleaseMemObject(kept));
  close_bench(&bench);
  return 0;
}
