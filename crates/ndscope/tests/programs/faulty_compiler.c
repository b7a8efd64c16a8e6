// A shared library to preload into a driver's process. With FAULTY_COMPILER=crash or hang, the
// first build of all processes does that, as soon as PoCL opens a file for its source.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int mkostemps(char *pattern, int suffix_length, int flags) {
  const char *fault = getenv("FAULTY_COMPILER");
  if (fault && strstr(pattern, ".cl") && open("has-failed", O_CREAT | O_EXCL, 0600) >= 0) {
    fputs("LLVM ERROR: cannot select\n", stderr);
    while (strcmp(fault, "hang") == 0) pause();
    _exit(134);
  }
  int (*real)(char *, int, int);
  *(void **)&real = dlsym(RTLD_NEXT, "mkostemps");
  return real(pattern, suffix_length, flags);
}
