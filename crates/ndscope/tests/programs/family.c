// family MODE
//   fork-first  forks three children that launch 10 times each, then launches 10 times itself
//   fork-later  launches 10, forks children that end without OpenCL, launches 10 more
//   fork-calls  launches 10, forks a child that makes 1000 queries, launches 10 more
//   spawn       launches 10, then runs itself as a child that launches 10
//   exec        launches 10, then replaces itself with itself and launches 10
//   daemon      returns at once; a detached grandchild launches 10 at the end of input
//   at-exit     launches 10, and 10 more in an exit handler
//   close-fds   launches 10, closes every descriptor above 2, opens a file, launches 50,000
//   leaf        launches 10
#include "common.h"

#include <sys/stat.h>
#include <sys/wait.h>

static Bench bench;

static void open_and_launch(void) {
  bench = open_bench(0);
  launch_and_finish(&bench, 10);
}

static void launch_and_close(void) {
  launch_and_finish(&bench, 10);
  close_bench(&bench);
}

static void leaf(void) {
  bench = open_bench(0);
  launch_and_close();
}

static bool in_new_child(void) {
  pid_t child = fork();
  REQUIRE(child >= 0);
  return child == 0;
}

static void wait_for_children(void) {
  for (int status; wait(&status) > 0;) REQUIRE(status == 0);
}

static void become_leaf(const char *self) {
  execl(self, self, "leaf", (char *)NULL);
  FAIL("cannot run %s", self);
}

static void fork_first(void) {
  for (int i = 0; i < 3; i++) {
    if (!in_new_child()) continue;
    leaf();
    exit(0);
  }
  leaf();
  wait_for_children();
}

static void fork_later(void) {
  open_and_launch();
  if (in_new_child()) _exit(0);
  if (in_new_child()) exit(0);
  wait_for_children();
  launch_and_close();
}

// A driver's threads do not survive fork, so the child asks only what needs none of them.
static void fork_calls(void) {
  open_and_launch();
  if (in_new_child()) {
    cl_uint count;
    for (int i = 0; i < 1000; i++)
      clGetKernelInfo(bench.kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    _exit(0);
  }
  launch_and_close();
  wait_for_children();
}

static void daemonise(void) {
  if (!in_new_child()) return;
  REQUIRE(setsid() > 0);
  if (!in_new_child()) _exit(0);
  wait_for_end_of_input();
  leaf();
  say("daemon done");
}

// Whoever kept a descriptor's number would now write into the program's own file.
static void close_descriptors(void) {
  open_and_launch();
  for (int descriptor = 3; descriptor < 4096; descriptor++) close(descriptor);
  int own = fileno(tmpfile());
  for (int i = 0; i < 16; i++) REQUIRE(dup(own) >= 0);
  for (int i = 0; i < 50; i++) launch_and_finish(&bench, 1000);
  struct stat file;
  REQUIRE(fstat(own, &file) == 0 && file.st_size == 0);
  close_bench(&bench);
}

int main(int argc, char **argv) {
  if (argc != 2) FAIL("usage: family MODE");
  const char *mode = argv[1];
  if (same(mode, "leaf")) leaf();
  else if (same(mode, "fork-first")) fork_first();
  else if (same(mode, "fork-later")) fork_later();
  else if (same(mode, "fork-calls")) fork_calls();
  else if (same(mode, "daemon")) daemonise();
  else if (same(mode, "close-fds")) close_descriptors();
  else if (same(mode, "spawn")) {
    leaf();
    if (in_new_child()) become_leaf(argv[0]);
    wait_for_children();
  } else if (same(mode, "exec")) {
    open_and_launch();
    become_leaf(argv[0]);
  } else if (same(mode, "at-exit")) {
    // Registered first, so that it runs after any handler of the loader or of a layer.
    atexit(launch_and_close);
    open_and_launch();
  } else FAIL("unknown mode \"%s\"", mode);
  return 0;
}
