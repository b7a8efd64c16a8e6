// sgemm_tiled: C = 2 A B + 3 C twice with CLBlast, in small whole numbers, and then C's last element.
// The tuning is fixed, so that every device runs the same kernel, with vectors and local memory.
#include "../../crates/ndscope/tests/programs/captured.h"
#include <dlfcn.h>

enum { SIDE = 64, SINGLE = 32, COLUMN_MAJOR = 102, AS_IT_IS = 111 };

typedef int Override(cl_device_id device, const char *kernel, int precision, size_t count,
                     const char **names, const size_t *values);
typedef int Sgemm(int layout, int a_transposed, int b_transposed, size_t m, size_t n, size_t k,
                  float alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b,
                  size_t b_offset, size_t b_stride, float beta, cl_mem c, size_t c_offset,
                  size_t c_stride, cl_command_queue *queue, cl_event *event);

static void tune(Override *override, cl_device_id device) {
  const char *names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                         "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
  const size_t values[] = {0, 1, 16, 2, 4, 4, 16, 4, 4, 16, 1, 1, 0, 0, 4, 2};
  CHECK(override(device, "Xgemm", SINGLE, COUNT_OF(names), names, values));
  // Small matrices would go to another kernel.
  const char *least = "XGEMM_MIN_INDIRECT_SIZE";
  CHECK(override(device, "GemmRoutine", SINGLE, 1, &least, &(size_t){1}));
}

static cl_mem matrix(const Bench *bench, int modulus) {
  static float values[SIDE * SIDE];
  for (int i = 0; i < SIDE * SIDE; i++) values[i] = (float)(i * 7 % modulus);
  cl_int error;
  cl_mem buffer =
      clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &error);
  CHECK(error);
  return buffer;
}

int main(void) {
  void *library = dlopen("libclblast.so.1", RTLD_NOW);
  REQUIRE(library);
  Bench bench = open_bench_with(NULL, 0);
  tune((Override *)dlsym(library, "CLBlastOverrideParameters"), bench.device);
  Sgemm *sgemm = (Sgemm *)dlsym(library, "CLBlastSgemm");
  cl_mem a = matrix(&bench, 101), b = matrix(&bench, 37), c = matrix(&bench, 23);
  for (int i = 0; i < 2; i++) {
    CHECK(sgemm(COLUMN_MAJOR, AS_IT_IS, AS_IT_IS, SIDE, SIDE, SIDE, 2, a, 0, SIDE, b, 0, SIDE, 3, c,
                0, SIDE, &bench.queue, NULL));
  }
  float last;
  CHECK(clEnqueueReadBuffer(bench.queue, c, CL_TRUE, (SIDE * SIDE - 1) * sizeof last, sizeof last,
                            &last, 0, NULL, NULL));
  say("result %.0f", last);
  return 0;
}
