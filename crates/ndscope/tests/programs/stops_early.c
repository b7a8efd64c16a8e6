// stops_early not-called|no-platform|no-context|build-failed|no-launch
// Gives up at one step on the way to a launch, and exits with 0 as if all were well.
#include "common.h"

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: stops_early STEP");
  const char *step = argv[1];
  if (same(step, "not-called")) {
    // Long enough for a watcher to see the loader among the mapped files.
    sleep_ms(500);
  } else if (same(step, "no-platform")) {
    cl_uint count = 0;
    cl_int error = clGetPlatformIDs(0, NULL, &count);
    say("error %d, %u platforms", error, count);
    sleep_ms(500);
  } else if (same(step, "no-context")) {
    cl_device_id device;
    say("error %d", clGetDeviceIDs(find_platform(), CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL));
  } else if (same(step, "build-failed")) {
    cl_context context = new_context(first_device(find_platform()));
    cl_program program = new_program(context, "kernel void broken(void) { never_declared = 1; }");
    say("error %d", clBuildProgram(program, 0, NULL, "-DFLAVOUR=3", NULL, NULL));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseContext(context));
  } else {
    REQUIRE(same(step, "no-launch"));
    Bench bench = open_bench(0);
    close_bench(&bench);
  }
  return 0;
}
