// leaks [STATUS]
// Leaks objects of every kind and exits with STATUS. Prints "svm" and "sampler" if it leaked those.
// Tests find the lines by their "site:" comments, so each such call stays on one line.
#include "common.h"

static void leak_memory(cl_context context) {
  for (int i = 0; i < 3; i++) REQUIRE(clCreateBuffer(context, 0, 4096, NULL, NULL)); // site: loop

  cl_mem retained = clCreateBuffer(context, 0, 1000, NULL, NULL); // site: retained
  CHECK(clRetainMemObject(retained));
  CHECK(clReleaseMemObject(retained));

  // Drivers hand out the same address again and again here; none of these is a leak.
  for (int i = 0; i < 20; i++) {
    cl_mem balanced = clCreateBuffer(context, 0, 512, NULL, NULL);
    CHECK(clRetainMemObject(balanced));
    CHECK(clReleaseMemObject(balanced));
    CHECK(clReleaseMemObject(balanced));
  }
}

static void leak_optional_objects(cl_context context, cl_device_id device) {
  if (device_has(device, CL_DEVICE_IMAGE_SUPPORT, CL_TRUE)) {
    REQUIRE(clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL)); // site: sampler
    say("sampler");
  }
  if (device_has(device, CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) {
    REQUIRE(clSVMAlloc(context, CL_MEM_READ_WRITE, 8192, 0)); // site: svm
    say("svm");
  }
}

int main(int argc, char **argv) {
  const char *source = BUMP_SOURCE;
  cl_device_id device = first_device(find_platform());
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL); // site: context
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL); // site: queue
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL); // site: program
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel bump = clCreateKernel(program, "bump", NULL); // site: kernel

  cl_mem cells = clCreateBuffer(context, 0, CELLS * sizeof(int), NULL, NULL);
  CHECK(clSetKernelArg(bump, 0, sizeof cells, &cells));
  size_t all = CELLS;
  cl_event event;
  for (int i = 0; i < 5; i++) {
    CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &all, NULL, 0, NULL, &event)); // site: event
    CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &all, NULL, 0, NULL, NULL));
  }
  CHECK(clFinish(queue));
  CHECK(clReleaseMemObject(cells));

  leak_memory(context);
  leak_optional_objects(context, device);
  return argc > 1 ? atoi(argv[1]) : 0;
}
