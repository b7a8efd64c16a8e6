// signals
// Prints a line for each SIGHUP, SIGINT and SIGTERM that arrives before the end of input.
#include "base.h"

static void report(int number) {
  const char *line = number == SIGHUP ? "SIGHUP\n" : number == SIGINT ? "SIGINT\n" : "SIGTERM\n";
  if (write(STDOUT_FILENO, line, strlen(line)) < 0) _exit(TEST_PROGRAM_FAILED);
}

int main(void) {
  signal(SIGHUP, report);
  signal(SIGINT, report);
  signal(SIGTERM, report);
  say("ready");
  wait_for_end_of_input();
  return 0;
}
