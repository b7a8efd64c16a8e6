// Fills an OpenGL buffer from CUDA, in a context without a window. Exits with 77 if EGL is missing.

#include "common.cuh"
#include <dlfcn.h>

// Declared here, since the toolkit's header needs OpenGL's.
extern "C" cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource **, unsigned, unsigned);

void *(*find)(const char *);

template <typename... Arguments> long gl(const char *name, Arguments... arguments) {
  return ((long (*)(Arguments...))find(name))(arguments...);
}

extern "C" __global__ void paint(int *values) { values[threadIdx.x] = 7 * threadIdx.x; }

bool make_context() {
  const int PLATFORM_DEVICE = 0x313F, OPENGL_API = 0x30A2;
  const long NONE = 0;
  void *egl = dlopen("libEGL.so.1", RTLD_NOW);
  if (!egl) return false;
  find = (void *(*)(const char *))dlsym(egl, "eglGetProcAddress");
  long device = 0;
  int devices = 0;
  if (!find("eglQueryDevicesEXT") || !(int)gl("eglQueryDevicesEXT", 1, &device, &devices) || !devices) return false;
  long display = gl("eglGetPlatformDisplayEXT", PLATFORM_DEVICE, device, NONE);
  if (!(int)gl("eglInitialize", display, NONE, NONE) || !(int)gl("eglBindAPI", OPENGL_API)) return false;
  long context = gl("eglCreateContext", display, NONE, NONE, NONE);
  return context && (int)gl("eglMakeCurrent", display, NONE, NONE, context);
}

int main() {
  const int ARRAY_BUFFER = 0x8892, DYNAMIC_DRAW = 0x88E8;
  if (!make_context()) return 77;
  unsigned buffer;
  int values[32], *mapped;
  size_t size;
  gl("glGenBuffers", 1, &buffer);
  gl("glBindBuffer", ARRAY_BUFFER, buffer);
  gl("glBufferData", ARRAY_BUFFER, sizeof values, nullptr, DYNAMIC_DRAW);
  cudaGraphicsResource *shared;
  CHECK(cudaGraphicsGLRegisterBuffer(&shared, buffer, 0));
  CHECK(cudaGraphicsMapResources(1, &shared));
  CHECK(cudaGraphicsResourceGetMappedPointer((void **)&mapped, &size, shared));
  paint<<<1, 32>>>(mapped);
  CHECK(cudaGraphicsUnmapResources(1, &shared));
  CHECK(cudaGraphicsUnregisterResource(shared));
  gl("glGetBufferSubData", ARRAY_BUFFER, 0L, sizeof values, values);
  printf("%d\n", values[31]);
}
