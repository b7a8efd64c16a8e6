// sgemm SIZE REPEATS: multiplies two square matrices with CLBlast, and prints a digest.
#include "../../crates/ndscope/tests/programs/captured.h"
#include <dlfcn.h>

typedef int Sgemm(int layout, int a_transposed, int b_transposed, size_t m, size_t n, size_t k,
                  float alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b,
                  size_t b_offset, size_t b_stride, float beta, cl_mem c, size_t c_offset,
                  size_t c_stride, cl_command_queue *queue, cl_event *event);

static cl_mem matrix(const Bench *bench, size_t cells) {
  float *values = malloc(cells * sizeof *values);
  for (size_t i = 0; i < cells; i++) values[i] = (float)drand48();
  cl_int error;
  cl_mem buffer =
      clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, cells * sizeof *values, values, &error);
  CHECK(error);
  free(values);
  return buffer;
}

int main(int argc, char **argv) {
  enum { ROW_MAJOR = 101, AS_IT_IS = 111 };
  void *library = dlopen("libclblast.so.1", RTLD_NOW);
  REQUIRE(argc == 3 && library);
  Sgemm *sgemm = (Sgemm *)dlsym(library, "CLBlastSgemm");
  size_t size = (size_t)atol(argv[1]), cells = size * size;
  Bench bench = open_bench_with(NULL, 0);
  cl_mem a = matrix(&bench, cells), b = matrix(&bench, cells), c = matrix(&bench, cells);
  for (int i = 0; i < atoi(argv[2]); i++) {
    CHECK(sgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, size, size, size, 1.5f, a, 0, size, b, 0, size,
                0.5f, c, 0, size, &bench.queue, NULL));
  }
  say_contents(&bench, c, cells * sizeof(float));
  return 0;
}
