// callbacks MODE
// Callbacks that call OpenCL themselves, some of them while the driver holds its locks.
//   build       a build's callback releases its program; a link's does too
//   submitted   each launch's CL_SUBMITTED callback releases a buffer
//   running     likewise for CL_RUNNING
//   destructor  each buffer's destructor, on the driver's thread, releases another buffer
//   retain      a callback retains the event that the program has already released
// Every mode but the first launches 100 times, and ends with _exit straight after a wait.
#include "common.h"
#include "threads.h"

enum { LAUNCHES = 100 };

static Bench bench;
static atomic_int calls;
static cl_event retained;

static void wait_for_calls(int count) {
  while (calls < count) sleep_ms(1);
}

static void CL_CALLBACK release_program(cl_program program, UNUSED void *data) {
  CHECK(clReleaseProgram(program));
  calls++;
}

static void CL_CALLBACK ignore_build(UNUSED cl_program program, UNUSED void *data) {}

static void build(void) {
  // Refused, since the program has a kernel; PoCL calls back all the same.
  REQUIRE(clBuildProgram(bench.program, 0, NULL, NULL, ignore_build, NULL) != CL_SUCCESS);
  clBuildProgram(new_program(bench.context, BUMP_SOURCE), 0, NULL, NULL, release_program, NULL);
  clBuildProgram(new_program(bench.context, "no_type x;"), 0, NULL, NULL, release_program, NULL);
  cl_program part = new_program(bench.context, BUMP_SOURCE);
  CHECK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  clLinkProgram(bench.context, 0, NULL, NULL, 1, &part, release_program, NULL, NULL);
  wait_for_calls(3);
  CHECK(clReleaseProgram(part));
  close_bench(&bench);
}

static void CL_CALLBACK release_in_event(UNUSED cl_event event, UNUSED cl_int status, void *data) {
  CHECK(clReleaseMemObject(data));
  calls++;
}

static void release_at(cl_int status) {
  cl_event gate = new_user_event(&bench), event;
  for (int i = 0; i < LAUNCHES; i++) {
    launch_after(&bench, gate, &event);
    CHECK(clSetEventCallback(event, status, release_in_event, new_buffer(&bench, 4)));
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void CL_CALLBACK release_in_destructor(UNUSED cl_mem buffer, void *other) {
  CHECK(clReleaseMemObject(other));
  calls++;
}

static void release_in_destructors(void) {
  cl_event gate = new_user_event(&bench);
  for (int i = 0; i < LAUNCHES; i++) {
    cl_mem cells = new_buffer(&bench, CELLS * sizeof(int));
    CHECK(clSetMemObjectDestructorCallback(cells, release_in_destructor, new_buffer(&bench, 4)));
    CHECK(clSetKernelArg(bench.kernel, 0, sizeof cells, &cells));
    launch_after(&bench, gate, NULL);
    CHECK(clReleaseMemObject(cells));
  }
  CHECK(clSetKernelArg(bench.kernel, 0, sizeof bench.cells, &bench.cells));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void CL_CALLBACK retain_event(cl_event event, UNUSED cl_int status, UNUSED void *data) {
  CHECK(clRetainEvent(retained = event));
  calls++;
}

static void retain(void) {
  cl_event gate = new_user_event(&bench), event;
  launch_after(&bench, gate, &event);
  CHECK(clSetEventCallback(event, CL_RUNNING, retain_event, NULL));
  CHECK(clReleaseEvent(event));
  launch(&bench, LAUNCHES - 1);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(bench.queue));
  wait_for_calls(1);
  wait_until_other_threads_sleep();
  cl_uint references;
  CHECK(clGetEventInfo(retained, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
  say("references %u", references);
}

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: callbacks build|submitted|running|destructor|retain");
  bench = open_bench(0);
  if (same(argv[1], "build")) {
    build();
    return 0;
  }
  if (same(argv[1], "retain")) {
    retain();
    _exit(0);
  }
  if (same(argv[1], "destructor")) release_in_destructors();
  else release_at(same(argv[1], "running") ? CL_RUNNING : CL_SUBMITTED);
  CHECK(clFinish(bench.queue));
  wait_for_calls(LAUNCHES);
  say("called back %d times", calls);
  _exit(0);
}
