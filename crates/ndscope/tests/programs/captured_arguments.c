// One launch for each kind of argument. Each mode prints a digest of what it computed.
#include "captured.h"
#include <CL/cl_gl.h>

enum { BYTES = CELLS * sizeof(int) };

static const char *const SOURCE = ADD_SOURCE
    "typedef struct { char tag; float weight; long bias; } Setting;\n"
    "typedef float real;\n"
    "kernel void blend(global real *out, constant int *in, int shift, float4 gains, Setting setting,\n"
    "                  local int *shared, global int *absent, uchar tiny) {\n"
    "  size_t at = get_global_id(0) - get_global_offset(0), own = get_local_id(0);\n"
    "  shared[own] = in[at] + shift;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[at] = shared[63 - own] * gains.z + setting.weight + setting.bias + setting.tag + tiny\n"
    "          + (absent ? 1000 : 0) + get_global_offset(0);\n"
    "}\n"
    "kernel void shade(write_only image2d_t out, read_only image2d_t plane, sampler_t sampler,\n"
    "                  read_only image3d_t volume, read_only image1d_array_t lines) {\n"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "  float2 place = (float2)(at.x, at.y) / 7.0f;\n"
    "  float4 colour = read_imagef(plane, sampler, place) + read_imagef(lines, (int2)(at.x, 1))\n"
    "                + read_imagef(volume, (int4)(at.x, at.y, 2, 0));\n"
    "  write_imagef(out, at, colour / 3);\n"
    "}\n";

static void values(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_kernel kernel = kernel_of(bench.program, "blend");
  // Many programs let go of it this early.
  CHECK(clReleaseProgram(bench.program));
  cl_mem out = new_buffer(&bench, BYTES), in = counting(&bench, CL_MEM_READ_ONLY, CELLS, 5);
  cl_float4 gains = {{1, 2, 0.1f, -4}};
  struct { cl_char tag; cl_float weight; cl_long bias; } setting;
  memset(&setting, 0, sizeof setting);
  setting.tag = 3, setting.weight = 0.25f, setting.bias = -9;
  cl_uchar tiny = 200;
  SET(kernel, 0, out);
  SET(kernel, 1, in);
  SET(kernel, 3, gains);
  SET(kernel, 4, setting);
  CHECK(clSetKernelArg(kernel, 5, BYTES, NULL));
  CHECK(clSetKernelArg(kernel, 6, sizeof(cl_mem), NULL));
  SET(kernel, 7, tiny);
  for (int shift = -1; shift >= -3; shift--) {
    size_t offset = 128, size = CELLS;
    SET(kernel, 2, shift);
    CHECK(clEnqueueNDRangeKernel(bench.queue, kernel, 1, &offset, &size, &size, 0, NULL, NULL));
    say_contents(&bench, out, BYTES);
  }
}

static cl_mem part(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
  cl_buffer_region region = {origin, size};
  cl_int error;
  cl_mem buffer = clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  CHECK(error);
  return buffer;
}

// The launches: two parts that overlap, two that do not, and one buffer twice.
static void views(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem pool = counting(&bench, 0, 4096, 0);
  cl_mem wide = part(pool, 0, 1024, 2048), late = part(pool, CL_MEM_READ_ONLY, 2048, 4096);
  run_after(bench.queue, adder(&bench, wide, late), CELLS, NULL, NULL);
  run_after(bench.queue, adder(&bench, wide, part(pool, 0, 8192, 512)), CELLS, NULL, NULL);
  run_after(bench.queue, adder(&bench, pool, pool), CELLS, NULL, NULL);
  say_contents(&bench, pool, 4096 * sizeof(int));
}

// Large enough to be read in many pieces, of which only the last changes.
static void hidden(char **arguments UNUSED) {
  enum { COUNT = 6 << 20 };
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem sums = counting(&bench, CL_MEM_HOST_NO_ACCESS, COUNT, 1);
  cl_mem terms = counting(&bench, CL_MEM_HOST_WRITE_ONLY | CL_MEM_READ_ONLY, COUNT, 7);
  size_t offset = COUNT - CELLS, size = CELLS;
  cl_kernel kernel = adder(&bench, sums, terms);
  CHECK(clEnqueueNDRangeKernel(bench.queue, kernel, 1, &offset, &size, &size, 0, NULL, NULL));
  say_contents(&bench, sums, COUNT * sizeof(int));
}

static void partly_written(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem sums = new_buffer(&bench, 8192), terms = new_buffer(&bench, 4096);
  cl_command_queue queue = bench.queue;
  int numbers[CELLS] = {1, 2, 3};
  size_t origin[] = {4, 1, 0}, zero[] = {0, 0, 0}, region[] = {8, 2, 1};
  CHECK(clEnqueueWriteBuffer(queue, sums, CL_TRUE, 0, BYTES, numbers, 0, NULL, NULL));
  CHECK(clEnqueueFillBuffer(queue, part(sums, 0, 1024, 512), numbers, 4, 16, 32, 0, NULL, NULL));
  CHECK(clEnqueueWriteBufferRect(queue, sums, CL_TRUE, origin, zero, region, 1500, 0, 0, 0, numbers,
                                 0, NULL, NULL));
  CHECK(clEnqueueCopyBuffer(queue, sums, terms, 0, 0, BYTES, 0, NULL, NULL));
  for (size_t at = 1000; at <= 2000; at += 1000) {
    cl_int error;
    cl_map_flags flags = at == 1000 ? CL_MAP_WRITE : CL_MAP_READ;
    void *map = clEnqueueMapBuffer(queue, terms, CL_TRUE, flags, at, 8, 0, NULL, NULL, &error);
    CHECK(error);
    CHECK(clEnqueueUnmapMemObject(queue, terms, map, 0, NULL, NULL));
  }
  cl_kernel kernel = adder(&bench, sums, terms);
  for (int i = 0; i < 2; i++) run_after(queue, kernel, CELLS, NULL, NULL);
  say_contents(&bench, sums, BYTES);
}

static cl_mem picture(const Bench *bench, cl_mem_flags flags, cl_image_desc description) {
  static cl_uchar pixels[4 * 16 * 8 * 3];
  for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = (cl_uchar)(i * 7 + description.image_type);
  cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  void *contents = flags & CL_MEM_COPY_HOST_PTR ? pixels : NULL;
  cl_int error;
  cl_mem image = clCreateImage(bench->context, flags, &format, &description, contents, &error);
  CHECK(error);
  return image;
}

static void images(char **arguments UNUSED) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_mem_flags given = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
  cl_image_desc flat = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
  cl_image_desc deep = flat, rows = {.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 16};
  deep.image_type = CL_MEM_OBJECT_IMAGE3D, deep.image_depth = 3, rows.image_array_size = 2;
  cl_mem out = picture(&bench, CL_MEM_WRITE_ONLY, flat);
  cl_mem plane = picture(&bench, given | CL_MEM_HOST_NO_ACCESS, flat);
  cl_mem volume = picture(&bench, given, deep), lines = picture(&bench, given, rows);
  cl_int error;
  cl_sampler sampler =
      clCreateSampler(bench.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, &error);
  CHECK(error);
  cl_kernel kernel = kernel_of(bench.program, "shade");
  SET(kernel, 0, out);
  SET(kernel, 1, plane);
  SET(kernel, 2, sampler);
  SET(kernel, 3, volume);
  SET(kernel, 4, lines);
  size_t zero[] = {0, 0, 0}, size[] = {16, 8, 1};
  cl_uchar pixels[4 * 16 * 8];
  CHECK(clEnqueueNDRangeKernel(bench.queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
  CHECK(clEnqueueReadImage(bench.queue, out, CL_TRUE, zero, size, 0, 0, pixels, 0, NULL, NULL));
  say_digest(pixels, sizeof pixels);
}

// With an argument, the allocation also holds a pointer to itself.
static void svm(char **arguments) {
  Bench bench = open_bench_with(SOURCE, 0);
  int *memory = clSVMAlloc(bench.context, CL_MEM_READ_WRITE, 4 * BYTES, 0);
  REQUIRE(memory);
  CHECK(clEnqueueSVMMap(bench.queue, CL_TRUE, CL_MAP_WRITE, memory, 4 * BYTES, 0, NULL, NULL));
  for (int i = 0; i < 4 * CELLS; i++) memory[i] = i * i;
  if (arguments[0]) memcpy(memory + 200, &memory, sizeof memory);
  CHECK(clEnqueueSVMUnmap(bench.queue, memory, 0, NULL, NULL));
  cl_kernel kernel = kernel_of(bench.program, "add");
  CHECK(clSetKernelArgSVMPointer(kernel, 0, memory + 3));
  CHECK(clSetKernelArgSVMPointer(kernel, 1, memory + 101));
  run_after(bench.queue, kernel, CELLS, NULL, NULL);
  CHECK(clEnqueueSVMMap(bench.queue, CL_TRUE, CL_MAP_READ, memory, 4 * BYTES, 0, NULL, NULL));
  say_digest(memory, 3 * BYTES);
}

// For pretending_layer.c: the terms are OpenGL's buffer 7, or with an argument a pipe.
static void foreign(char **arguments) {
  Bench bench = open_bench_with(SOURCE, 0);
  cl_int error;
  cl_mem terms = arguments[0] ? clCreatePipe(bench.context, 0, sizeof(int), CELLS, NULL, &error)
                              : clCreateFromGLBuffer(bench.context, CL_MEM_READ_ONLY, 7, &error);
  CHECK(error);
  run_after(bench.queue, adder(&bench, counting(&bench, 0, CELLS, 0), terms), CELLS, NULL, NULL);
  CHECK(clFinish(bench.queue));
}

int main(int argc UNUSED, char **argv) {
  const Mode modes[] = {
      {"values", values}, {"views", views}, {"hidden", hidden}, {"partly-written", partly_written},
      {"images", images}, {"svm", svm},     {"foreign", foreign},
  };
  return run_mode(modes, COUNT_OF(modes), argv);
}
