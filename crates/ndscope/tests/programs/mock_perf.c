// A shared library to preload: a Linux with hardware counters, or with other permissions. Software
// events stay real.
//
//   MOCK_ROOT      a folder whose `paranoid` and `units` stand for Linux's setting and its PMUs
//   MOCK_COUNTERS  how many hardware events a thread can count at once; more get half of the time
//   MOCK_SECCOMP   if set, every event is refused
//
// One of the driver's threads does all the work. With PMUs in `units`, it spends half of its time
// on each of two kinds of core, and the kind with type 10 cannot count L1's misses.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(type, name) ((type(*)())dlsym(RTLD_NEXT, name))
#define ARGUMENTS(last, count)                                       \
  long arguments[count];                                             \
  va_list list;                                                      \
  va_start(list, last);                                              \
  for (int i = 0; i < count; i++) arguments[i] = va_arg(list, long); \
  va_end(list)

enum { MOST_DESCRIPTORS = 1 << 16, SMALL_CORES = 10, TIME = 1000000 };
static const char UNITS[] = "/sys/bus/event_source/devices";

// By descriptor.
static struct { uint64_t value, unit; int thread; } events[MOST_DESCRIPTORS];
static int worker;

static const char *redirected(const char *path, char room[static 4096]) {
  const char *root = getenv("MOCK_ROOT");
  if (!strcmp(path, "/proc/sys/kernel/perf_event_paranoid")) snprintf(room, 4096, "%s/paranoid", root);
  else if (!strncmp(path, UNITS, strlen(UNITS))) snprintf(room, 4096, "%s/units%s", root, path + strlen(UNITS));
  else return path;
  return room;
}

void *opendir(const char *path) {
  char room[4096];
  return REAL(void *, "opendir")(redirected(path, room));
}

int open64(const char *path, int flags, ...) {
  char room[4096];
  ARGUMENTS(flags, 1);
  return REAL(int, "open64")(redirected(path, room), flags, arguments[0]);
}

int close(int descriptor) {
  if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS) events[descriptor].thread = 0;
  return REAL(int, "close")(descriptor);
}

static int paranoia(void) {
  char room[4096];
  FILE *file = fopen(redirected("/proc/sys/kernel/perf_event_paranoid", room), "r");
  int level = fgetc(file) - '0';
  fclose(file);
  return level;
}

// 0 for what this CPU cannot count.
static uint64_t count_of(uint32_t type, uint32_t config, uint64_t unit) {
  static const uint64_t counts[] = {
      [PERF_COUNT_HW_CPU_CYCLES] = 8000000000,         [PERF_COUNT_HW_INSTRUCTIONS] = 4000000002,
      [PERF_COUNT_HW_CACHE_REFERENCES] = 400000000,    [PERF_COUNT_HW_CACHE_MISSES] = 100000000,
      [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 500000000, [PERF_COUNT_HW_BRANCH_MISSES] = 5000000,
  };
  if (type == PERF_TYPE_HARDWARE) return config < sizeof counts / sizeof *counts ? counts[config] : 0;
  if (config == PERF_COUNT_HW_CACHE_L1D) return 2000000000;
  return config == PERF_COUNT_HW_CACHE_RESULT_MISS << 16 && unit != SMALL_CORES ? 400000000 : 0;
}

static long fail(int error) {
  errno = error;
  return -1;
}

long syscall(long number, ...) {
  ARGUMENTS(number, 6);
  if (number == SYS_perf_event_open) {
    const struct perf_event_attr *event = (void *)arguments[0];
    if (getenv("MOCK_SECCOMP")) return fail(EPERM);
    if (paranoia() > 1 + event->exclude_kernel) return fail(EACCES);
    if (event->type != PERF_TYPE_SOFTWARE) {
      uint64_t unit = event->config >> 32, value = count_of(event->type, event->config, unit);
      if (!value || !getenv("MOCK_COUNTERS")) return fail(ENOENT);
      int descriptor = memfd_create("event", 0), thread = (int)arguments[1] ?: gettid();
      if (!worker && thread != gettid()) worker = thread;
      events[descriptor].value = value, events[descriptor].unit = unit, events[descriptor].thread = thread;
      return descriptor;
    }
  }
  return REAL(long, "syscall")(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

static void write_sample(int descriptor) {
  char room[4096];
  int rivals = 0;
  for (int i = 0; i < MOST_DESCRIPTORS; i++) rivals += events[i].thread == worker && events[i].unit == events[descriptor].unit;
  int parts = (access(redirected(UNITS, room), F_OK) ? 1 : 2) * (rivals > atoi(getenv("MOCK_COUNTERS")) ? 2 : 1);
  uint64_t sample[] = {events[descriptor].value / parts, TIME, TIME / parts};
  if (events[descriptor].thread != worker) memset(sample, 0, sizeof sample);
  if (pwrite(descriptor, sample, sizeof sample, 0) < 0) abort();
}

int prctl(int option, ...) {
  ARGUMENTS(option, 4);
  for (int i = 0; option == PR_TASK_PERF_EVENTS_DISABLE && i < MOST_DESCRIPTORS; i++)
    if (events[i].thread) write_sample(i);
  return REAL(int, "prctl")(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}
