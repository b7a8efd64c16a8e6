// An MPI program of three steps, in each of which every rank launches `bump` and meets the others.
// ranked LAUNCHES [RANK FATE]: that rank is `slow` (launches far more), `killed`, `aborts`,
// `leaks`, or is `idle` and never calls OpenCL. With `waits`, no rank ever ends.
#include "common.h"

#include <mpi.h>

enum { STEPS = 3, SLOW_CELLS = 1 << 22 };

// Enough work to stand out on any machine.
static void work_more(Bench *bench) {
  cl_mem cells = new_buffer(bench, SLOW_CELLS * sizeof(int));
  size_t global = SLOW_CELLS;
  CHECK(clSetKernelArg(bench->kernel, 0, sizeof cells, &cells));
  for (int i = 0; i < 100; i++)
    CHECK(clEnqueueNDRangeKernel(bench->queue, bench->kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
  CHECK(clFinish(bench->queue));
  CHECK(clSetKernelArg(bench->kernel, 0, sizeof bench->cells, &bench->cells));
  CHECK(clReleaseMemObject(cells));
}

int main(int argc, char **argv) {
  int rank, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char *fate = argc > 3 && atoi(argv[2]) == rank ? argv[3] : "";
  bool idle = same(fate, "idle");
  Bench bench = idle ? (Bench){0} : open_bench(0);
  for (int step = 0; step < STEPS; step++) {
    if (!idle) launch_and_finish(&bench, atol(argv[1]));
    if (same(fate, "slow")) work_more(&bench);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (same(fate, "killed")) raise(SIGKILL);
    if (same(fate, "aborts")) MPI_Abort(MPI_COMM_WORLD, 7);
    if (same(fate, "waits")) say("waiting"), pause();
  }
  if (same(fate, "leaks")) new_buffer(&bench, 64); // site: leak
  if (!idle) close_bench(&bench);
  if (rank == 0) say("sum %d", sum);
  MPI_Finalize();
}
