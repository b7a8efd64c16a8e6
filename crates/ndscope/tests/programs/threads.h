// Waiting until a process is idle, by looking at its threads instead of guessing a delay.
#ifndef THREADS_H
#define THREADS_H

#include "base.h"

#include <dirent.h>
#include <sys/syscall.h>

static inline bool thread_is_busy(long thread) {
  char path[64], stat[512] = "";
  snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread);
  FILE *file = fopen(path, "r");
  if (!file) return false;
  const char *name_end = fgets(stat, sizeof stat, file) ? strrchr(stat, ')') : NULL;
  fclose(file);
  return name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}

static inline bool another_thread_is_busy(void) {
  DIR *threads = opendir("/proc/self/task");
  REQUIRE(threads);
  bool busy = false;
  for (struct dirent *entry; !busy && (entry = readdir(threads));) {
    long thread = atol(entry->d_name);
    busy = thread > 0 && thread != syscall(SYS_gettid) && thread_is_busy(thread);
  }
  closedir(threads);
  return busy;
}

// Several looks in a row, because one thread may wake another behind the scan. Bounded, because
// some drivers spin.
static inline void wait_until_other_threads_sleep(void) {
  for (int looks = 0, quiet = 0; quiet < 3 && looks < 5000; looks++) {
    quiet = another_thread_is_busy() ? 0 : quiet + 1;
    sleep_ms(1);
  }
}

#endif
