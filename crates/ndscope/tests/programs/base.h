// What every test program and library needs, without a single reference to the OpenCL loader.
#ifndef BASE_H
#define BASE_H

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <CL/cl.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

// A status that ndscope never gives itself, so a broken test program is told from a broken ndscope.
enum { TEST_PROGRAM_FAILED = 99 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define UNUSED __attribute__((unused))

#define FAIL(...)                                   \
  do {                                              \
    fprintf(stderr, "%s:%d: ", __FILE__, __LINE__); \
    fprintf(stderr, __VA_ARGS__);                   \
    fputc('\n', stderr);                            \
    _exit(TEST_PROGRAM_FAILED);                     \
  } while (0)

#define REQUIRE(condition)                               \
  do {                                                   \
    if (!(condition)) FAIL("%s is false", #condition);   \
  } while (0)

#define CHECK(call)                                                  \
  do {                                                               \
    cl_int checked_ = (call);                                        \
    if (checked_ != CL_SUCCESS) FAIL("%s gave %d", #call, checked_); \
  } while (0)

// Flushed at once: tests wait for these lines, and many programs die right after one.
__attribute__((format(printf, 1, 2))) static inline void say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  flockfile(stdout);
  vprintf(format, arguments);
  putchar('\n');
  fflush(stdout);
  funlockfile(stdout);
  va_end(arguments);
}

static inline bool same(const char *left, const char *right) { return strcmp(left, right) == 0; }

static inline void sleep_ms(long ms) {
  struct timespec left = {ms / 1000, ms % 1000 * 1000000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {}
}

// Lets the test decide when the program goes on.
static inline void wait_for_end_of_input(void) {
  for (;;) {
    char byte;
    ssize_t got = read(STDIN_FILENO, &byte, 1);
    if (got == 0 || (got < 0 && errno != EINTR)) return;
  }
}

static inline void forbid_core_dumps(void) {
  struct rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
}

// A real bad access, because PoCL's signal handler returns from raise(SIGSEGV).
static inline void crash(void) {
  int *volatile nowhere = NULL;
  *nowhere = 1;
}

static inline const char *wanted_platform(void) {
  const char *name = getenv("TEST_PLATFORM");
  return name ? name : "Portable";
}

#define BUMP_SOURCE "kernel void bump(global int *cells) { cells[get_global_id(0)] += 1; }\n"
enum { CELLS = 64 };

#endif
