// A shared library: the mock driver, dressed as NVIDIA's. A program's text is not OpenCL C but
// "KERNEL REGISTERS STORES LOADS" for each kernel, and its binary has an `.entry` for each. As the
// real assembler does, this one heeds -cl-nv-maxrregcount, speaks only under -cl-nv-verbose and of
// PTX that it has not made itself, and has its log cut at 4 KiB. It crashes on the kernel `fatal`,
// and refuses the kernel `refused`.
//   MOCK_DRIVER         the driver's version (580.0)
//   MOCK_ASSEMBLED      a file that gets a line with the kernel's name each time it speaks
//   MOCK_HANGS_ON=NAME  it never returns from that kernel
#include "base.h"

#include <CL/cl_icd.h>

#pragma GCC diagnostic ignored "-Woverride-init"

#define KERNEL "%255s %d %d %d"

static cl_int get_nvidia_info(void *, cl_uint, size_t, void *, size_t *);
static cl_int get_log(void *, void *, cl_uint, size_t, void *, size_t *);
static void *load_binary(void *, cl_uint, void *, const size_t *, const char **, void *, cl_int *);
static cl_int assemble(void *, cl_uint, void *, const char *, void *, void *);

#define MORE_SLOTS                                                                      \
  SLOT(clGetPlatformInfo, get_nvidia_info), SLOT(clGetDeviceInfo, get_nvidia_info),     \
      SLOT(clGetProgramInfo, get_nvidia_info), SLOT(clGetProgramBuildInfo, get_log),    \
      SLOT(clCreateProgramWithBinary, load_binary), SLOT(clBuildProgram, assemble),

#include "mock_driver.c"

static char last_log[4096];

static const char *ptx_of(const char *text) {
  static char ptx[1 << 16];
  char name[256], *end = ptx + sprintf(ptx, ".version 9.0\n");
  int registers, stores, loads, used;
  for (; sscanf(text, KERNEL "%n", name, &registers, &stores, &loads, &used) == 4; text += used)
    end += sprintf(end, ".entry %s %d %d %d\n{\n}\n", name, registers, stores, loads);
  return ptx;
}

static cl_int get_nvidia_info(void *any, cl_uint query, size_t room, void *value, size_t *size) {
  Object *object = any;
  switch (query) {
  case CL_PLATFORM_NAME: TEXT("NVIDIA Mock");
  case CL_DEVICE_NAME: TEXT("Mock GPU 0");
  case CL_DRIVER_VERSION: TEXT(setting("MOCK_DRIVER", "580.0"));
  case CL_DEVICE_VENDOR_ID: VALUE(cl_uint, 0x10de);
  case CL_PROGRAM_BINARY_SIZES: VALUE(size_t, strlen(ptx_of(object->text)) + 1);
  case CL_PROGRAM_BINARIES:
    if (value) strcpy(*(char **)value, ptx_of(object->text));
    if (size) *size = sizeof(char *);
    return CL_SUCCESS;
  default: return get_info(object, query, room, value, size);
  }
}

static cl_int get_log(void *program, void *device, cl_uint query, size_t room, void *value,
                      size_t *size) {
  if (query == CL_PROGRAM_BUILD_LOG) TEXT(last_log);
  return get_info(program, query, room, value, size);
}

static void *load_binary(void *context, cl_uint count, void *devices, const size_t *lengths,
                         const char **binaries, void *statuses, cl_int *error) {
  return create_program(context, 1, binaries, lengths, error);
}

static cl_int assemble_one(const char *entry, const char *options) {
  char name[256];
  int registers, stores, loads;
  REQUIRE(sscanf(entry, ".entry " KERNEL, name, &registers, &stores, &loads) == 4);
  FILE *tally = fopen(setting("MOCK_ASSEMBLED", "/dev/null"), "a");
  fprintf(tally, "%s\n", name);
  fclose(tally);
  if (same(name, "fatal")) abort();
  if (same(name, setting("MOCK_HANGS_ON", ""))) sleep_ms(600000);
  if (same(name, "refused")) {
    strcpy(last_log, "ptxas warning : old\nptxas fatal   : Unresolved extern function 'f'\n");
    return CL_BUILD_PROGRAM_FAILURE;
  }
  const char *cap = strstr(options, "-cl-nv-maxrregcount=");
  if (cap) registers = atoi(strchr(cap, '=') + 1);
  snprintf(strchr(last_log, 0), sizeof last_log - strlen(last_log),
           "ptxas info    : Compiling entry function '%s' for 'sm_90a'\n"
           "ptxas info    : Function properties for %s\n"
           "ptxas         .     64 bytes stack frame, %d bytes spill stores, %d bytes spill loads\n"
           "ptxas info    : Used %d registers, used 0 barriers\n",
           name, name, stores, loads, registers);
  return CL_SUCCESS;
}

static cl_int assemble(void *program, cl_uint count, void *devices, const char *options,
                       void *notify, void *data) {
  const char *text = ((Object *)program)->text;
  cl_int status = CL_SUCCESS;
  last_log[0] = '\0';
  if (!options || !strstr(options, "-cl-nv-verbose") || !strstr(text, "//")) return status;
  for (; status == CL_SUCCESS && (text = strstr(text, ".entry")); text++)
    status = assemble_one(text, options);
  return status;
}
