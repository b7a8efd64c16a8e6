// Adds to an OpenGL buffer from OpenCL, in a context without a window. Exits with 77 if EGL is
// missing, or the driver does not share with it.
#include "../../crates/ndscope/tests/programs/captured.h"
#include <CL/cl_gl.h>
#include <dlfcn.h>

enum { PLATFORM_DEVICE = 0x313F, OPENGL_API = 0x30A2, ARRAY_BUFFER = 0x8892, DYNAMIC_DRAW = 0x88E8 };
enum { TEXTURE = 0x0DE1, MIN_FILTER = 0x2801, NEAREST = 0x2600, RGBA8 = 0x8058, RGBA = 0x1908 };
enum { UNSIGNED_BYTE = 0x1401, UNAVAILABLE = 77 };

static void *(*find)(const char *);
#define GL(name, ...) ((long (*)())find(name))(__VA_ARGS__)

static const char *const SOURCE =
    "kernel void tint(global int *sums, read_only image2d_t picture) {\n"
    "  int at = get_global_id(0);\n"
    "  sums[at] += convert_int(255 * read_imagef(picture, (int2)(at % 8, at / 8)).x);\n"
    "}\n";

int main(void) {
  void *egl = dlopen("libEGL.so.1", RTLD_NOW);
  if (!egl) return UNAVAILABLE;
  find = (void *(*)(const char *))dlsym(egl, "eglGetProcAddress");
  long device = 0;
  int devices = 0;
  if (!find("eglQueryDevicesEXT") || !(int)GL("eglQueryDevicesEXT", 1, &device, &devices) || !devices)
    return UNAVAILABLE;
  long display = GL("eglGetPlatformDisplayEXT", PLATFORM_DEVICE, device, 0L);
  if (!(int)GL("eglInitialize", display, 0L, 0L) || !(int)GL("eglBindAPI", OPENGL_API)) return UNAVAILABLE;
  long context = GL("eglCreateContext", display, 0L, 0L, 0L);
  if (!context || !(int)GL("eglMakeCurrent", display, 0L, 0L, context)) return UNAVAILABLE;

  unsigned buffer, texture;
  int values[CELLS];
  for (int i = 0; i < CELLS; i++) values[i] = 3 * i;
  GL("glGenBuffers", 1, &buffer);
  GL("glBindBuffer", ARRAY_BUFFER, buffer);
  GL("glBufferData", ARRAY_BUFFER, sizeof values, values, DYNAMIC_DRAW);
  GL("glGenTextures", 1, &texture);
  GL("glBindTexture", TEXTURE, texture);
  GL("glTexParameteri", TEXTURE, MIN_FILTER, NEAREST);
  GL("glTexImage2D", TEXTURE, 0, RGBA8, 8, 8, 0, RGBA, UNSIGNED_BYTE, values);
  GL("glFinish", 0);

  Bench bench = {.platform = find_platform()};
  bench.device = first_device(bench.platform);
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)bench.platform,
                                        CL_GL_CONTEXT_KHR, context, CL_EGL_DISPLAY_KHR, display, 0};
  cl_int error;
  bench.context = clCreateContext(properties, 1, &bench.device, NULL, NULL, &error);
  if (error != CL_SUCCESS) return say("clCreateContext gave %d", error), UNAVAILABLE;
  bench.queue = new_queue(&bench, 0);
  bench.program = new_program(bench.context, SOURCE);
  CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
  cl_mem shared[2] = {clCreateFromGLBuffer(bench.context, CL_MEM_READ_WRITE, buffer, &error)};
  CHECK(error);
  shared[1] = clCreateFromGLTexture(bench.context, CL_MEM_READ_ONLY, TEXTURE, 0, texture, &error);
  CHECK(error);
  cl_kernel kernel = kernel_of(bench.program, "tint");
  SET(kernel, 0, shared[0]);
  SET(kernel, 1, shared[1]);
  CHECK(clEnqueueAcquireGLObjects(bench.queue, 2, shared, 0, NULL, NULL));
  run_after(bench.queue, kernel, CELLS, NULL, NULL);
  CHECK(clEnqueueReleaseGLObjects(bench.queue, 2, shared, 0, NULL, NULL));
  CHECK(clFinish(bench.queue));
  GL("glGetBufferSubData", ARRAY_BUFFER, 0L, sizeof values, values);
  say("last %d", values[CELLS - 1]);
  return 0;
}
