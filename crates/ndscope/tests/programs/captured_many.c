// Programs with several kernels, and the routes by which memory comes to be written.
#include "captured.h"

enum { BYTES = CELLS * sizeof(int) };

static const char *const SOURCE = ADD_SOURCE
    "#ifndef STEP\n#define STEP 1\n#endif\n"
    "kernel void grow(global int *cells) { cells[get_global_id(0)] += STEP; }\n";

static cl_kernel grower(const Bench *bench, const char *options, cl_mem cells) {
  cl_program program = new_program(bench->context, SOURCE);
  CHECK(clBuildProgram(program, 1, &bench->device, options, NULL, NULL));
  cl_kernel kernel = kernel_of(program, "grow");
  SET(kernel, 0, cells);
  return kernel;
}

// In each of 3 rounds: add, then grow from two equal programs, then grow with other options.
static void mixed(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem cells = counting(&bench, 0, CELLS, 0);
  cl_kernel kernels[] = {adder(&bench, cells, counting(&bench, 0, CELLS, 3)),
                         grower(&bench, "", cells), grower(&bench, "", cells),
                         grower(&bench, "-DSTEP=100", cells)};
  for (size_t i = 0; i < 3 * COUNT_OF(kernels); i++)
    run_after(bench.queue, kernels[i % COUNT_OF(kernels)], CELLS, NULL, NULL);
  say_contents(&bench, cells, BYTES);
}

// As many launches as the first argument says. With a second, they all wait for a user event.
static void crowd(char **arguments) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem cells = counting(&bench, 0, CELLS, 0);
  cl_kernel kernel = grower(&bench, "", cells);
  cl_event gate = arguments[1] ? new_user_event(&bench) : NULL;
  for (int i = 0; i < atoi(arguments[0]); i++) run_after(bench.queue, kernel, CELLS, gate, NULL);
  if (gate) CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  say_contents(&bench, cells, BYTES);
}

static void CL_CALLBACK do_nothing(void *block UNUSED) {}

static int *svm_cells(const Bench *bench) {
  int *cells = clSVMAlloc(bench->context, CL_MEM_READ_WRITE, BYTES, 0);
  REQUIRE(cells);
  return cells;
}

static void add_svm(const Bench *bench, int *sums, int *terms) {
  cl_kernel kernel = kernel_of(bench->program, "add");
  CHECK(clSetKernelArgSVMPointer(kernel, 0, sums));
  CHECK(clSetKernelArgSVMPointer(kernel, 1, terms));
  run_after(bench->queue, kernel, CELLS, NULL, NULL);
}

// The comments say what has written the `terms` of each launch.
static void routes(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_command_queue queue = bench.queue;
  cl_mem sums = counting(&bench, 0, CELLS, 0);
  cl_int error;
  size_t zero[] = {0, 0, 0}, row[] = {16, 1, 1};

  // 1: a read of a rectangle into SVM. 2: nothing, but a launch came after the allocation.
  int *read_into = svm_cells(&bench), *bystander = svm_cells(&bench);
  CHECK(clEnqueueReadBufferRect(queue, sums, CL_TRUE, zero, zero, row, 0, 0, 0, 0, read_into + 8, 0,
                                NULL, NULL));
  add_svm(&bench, svm_cells(&bench), read_into);
  add_svm(&bench, svm_cells(&bench), bystander);

  // 3: nothing. 4: launch 3, whatever the flag says.
  cl_mem read_only = clCreateBuffer(bench.context, CL_MEM_READ_ONLY, BYTES, NULL, &error);
  CHECK(error);
  cl_kernel kernel = adder(&bench, sums, read_only);
  for (int i = 0; i < 2; i++) run_after(queue, kernel, CELLS, NULL, NULL);

  // 5: a native kernel.
  cl_mem lent = new_buffer(&bench, BYTES);
  const void *place = &lent;
  CHECK(clEnqueueNativeKernel(queue, do_nothing, &lent, sizeof lent, 1, &lent, &place, 0, NULL, NULL));
  run_after(queue, adder(&bench, sums, lent), CELLS, NULL, NULL);

  // 6: a copy from an image, and one of a rectangle.
  cl_mem copied = new_buffer(&bench, BYTES);
  cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  cl_image_desc flat = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 2};
  cl_mem image = clCreateImage(bench.context, 0, &format, &flat, NULL, &error);
  CHECK(error);
  size_t corner[] = {4, 2, 0}, block[] = {8, 2, 1};
  CHECK(clEnqueueCopyImageToBuffer(queue, image, copied, zero, row, 8, 0, NULL, NULL));
  CHECK(clEnqueueCopyBufferRect(queue, sums, copied, zero, corner, block, 0, 0, 64, 0, 0, NULL, NULL));
  run_after(queue, adder(&bench, sums, copied), CELLS, NULL, NULL);

  // 7: the host, whose own memory it is.
  static int own[CELLS];
  cl_mem hosts = clCreateBuffer(bench.context, CL_MEM_USE_HOST_PTR, BYTES, own, &error);
  CHECK(error);
  run_after(queue, adder(&bench, sums, hosts), CELLS, NULL, NULL);
  CHECK(clFinish(queue));
}

// The second launch's memory holds a pointer.
static void refused(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  int *cells = svm_cells(&bench);
  add_svm(&bench, cells, cells);
  CHECK(clEnqueueSVMMemcpy(bench.queue, CL_TRUE, cells, &cells, sizeof cells, 0, NULL, NULL));
  add_svm(&bench, svm_cells(&bench), cells);
  CHECK(clFinish(bench.queue));
}

int main(int argc UNUSED, char **argv) {
  const Mode modes[] = {{"mixed", mixed}, {"crowd", crowd}, {"routes", routes}, {"refused", refused}};
  return run_mode(modes, COUNT_OF(modes), argv);
}
