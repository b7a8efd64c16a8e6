// extensions gl|mystery|command-buffer
// Launches `bump` once, then enqueues one kind of extension command twice.
// Prints "unsupported" where the platform lacks it. `gl` and `mystery` need the mock driver.
#include "common.h"
#include "threads.h"

#include <CL/cl_gl.h>

static Bench bench;

static void *extension_function(const char *name) {
  void *function = clGetExtensionFunctionAddressForPlatform(bench.platform, name);
  if (function) return function;
  say("unsupported");
  exit(0);
}

static void share_with_opengl(void) {
  cl_int error;
  cl_mem shared = clCreateFromGLBuffer(bench.context, CL_MEM_READ_WRITE, 1, &error);
  if (error != CL_SUCCESS) {
    say("unsupported");
    exit(0);
  }
  for (int i = 0; i < 2; i++) {
    CHECK(clEnqueueAcquireGLObjects(bench.queue, 1, &shared, 0, NULL, NULL));
    CHECK(clEnqueueReleaseGLObjects(bench.queue, 1, &shared, 0, NULL, NULL));
  }
  CHECK(clFinish(bench.queue));
  CHECK(clReleaseMemObject(shared));
}

// The event comes from a call that ndscope cannot know, and must work in those that it does.
static void enqueue_mysteries(void) {
  cl_int (*enqueue)(cl_command_queue, cl_event *) = extension_function("clEnqueueMysteryMOCK");
  cl_event event;
  CHECK(enqueue(bench.queue, NULL));
  CHECK(enqueue(bench.queue, &event));
  CHECK(clWaitForEvents(1, &event));
  CHECK(clReleaseEvent(event));
}

// Declared here because the extension is provisional, and its types differ between headers.
static void replay_command_buffer(void) {
  void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *) =
      extension_function("clCreateCommandBufferKHR");
  cl_int (*add_kernel)(void *, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *,
                       const size_t *, const size_t *, cl_uint, const void *, void *, void *) =
      extension_function("clCommandNDRangeKernelKHR");
  cl_int (*finalize)(void *) = extension_function("clFinalizeCommandBufferKHR");
  cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *) =
      extension_function("clEnqueueCommandBufferKHR");
  cl_int (*release)(void *) = extension_function("clReleaseCommandBufferKHR");

  cl_int error;
  size_t global = CELLS;
  void *commands = create(1, &bench.queue, NULL, &error);
  CHECK(error);
  CHECK(add_kernel(commands, NULL, NULL, bench.kernel, 1, NULL, &global, NULL, 0, NULL, NULL, NULL));
  CHECK(finalize(commands));
  for (int i = 0; i < 2; i++) {
    CHECK(enqueue(0, NULL, commands, 0, NULL, NULL));
    CHECK(clFinish(bench.queue));
    // PoCL may still count the buffer as pending when clFinish returns.
    wait_until_other_threads_sleep();
  }
  CHECK(release(commands));
}

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: extensions gl|mystery|command-buffer");
  bench = open_bench(0);
  launch_and_finish(&bench, 1);
  if (same(argv[1], "gl")) share_with_opengl();
  else if (same(argv[1], "mystery")) enqueue_mysteries();
  else if (same(argv[1], "command-buffer")) replay_command_buffer();
  else FAIL("unknown extension \"%s\"", argv[1]);
  close_bench(&bench);
  say("done");
  return 0;
}
