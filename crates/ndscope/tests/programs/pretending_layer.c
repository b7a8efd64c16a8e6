// A shared library: a loader layer that gives PoCL what it lacks. OpenGL's buffer N is a buffer that
// holds N in each of its cells, and a pipe is a buffer that says it is a pipe.
#include "layer.h"

static cl_mem the_pipe;

static cl_mem CL_API_CALL from_opengl(cl_context context, cl_mem_flags flags, cl_uint name, cl_int *error) {
  cl_uint cells[CELLS];
  for (int i = 0; i < CELLS; i++) cells[i] = name;
  return next->clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof cells, cells, error);
}

static cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags flags UNUSED, cl_uint packet, cl_uint packets,
                                      const cl_pipe_properties *properties UNUSED, cl_int *error) {
  return the_pipe = next->clCreateBuffer(context, 0, packet * packets, NULL, error);
}

static cl_int CL_API_CALL describe(cl_mem memory, cl_mem_info query, size_t room, void *value, size_t *size) {
  cl_int status = next->clGetMemObjectInfo(memory, query, room, value, size);
  if (status != CL_SUCCESS || !value) return status;
  if (query == CL_MEM_TYPE && memory == the_pipe) *(cl_mem_object_type *)value = CL_MEM_OBJECT_PIPE;
  if (query == CL_MEM_FLAGS) *(cl_mem_flags *)value &= ~(cl_mem_flags)CL_MEM_COPY_HOST_PTR;
  return status;
}

static void add_functions(void) {
  own.clCreateFromGLBuffer = from_opengl;
  own.clCreatePipe = create_pipe;
  own.clGetMemObjectInfo = describe;
}
