// Kernels that strain the registers or the local memory. The build defines NAME and picks one.

#ifndef ATTRIBUTE
#define ATTRIBUTE
#endif

#ifdef HELD
// Keeps HELD values alive through a loop.
#ifdef APART
__attribute__((noinline))
#endif
void churn(global float *cells, int rounds) {
  size_t item = get_global_id(0);
  float held[HELD], sum = 0;
#pragma unroll
  for (int i = 0; i < HELD; i++) held[i] = cells[(item + 32 * i) % 65536];
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < HELD; i++) held[i] = held[i] * held[(i + 7) % HELD] + 0.5f;
  }
#pragma unroll
  for (int i = 0; i < HELD; i++) sum += held[i];
  cells[65536 + item % 65536] = sum;
}
#endif

#if defined RESIDENT
// Counts the groups that are on a compute unit together, each for 200,000 cycles at most.
kernel void NAME(global int *counts, int never, local float *tile) {
  uint unit;
  ulong start, now;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
  if (never) churn((global float *)counts, never);
  if (never) tile[get_local_id(0)] = 1;
  if (get_local_id(0) == 0) {
    atomic_max(counts, atomic_inc(counts + 1 + unit) + 1);
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(start));
    for (int i = 0; i < 100000; i++) {
      asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
      if (now - start > 200000) break;
    }
    atomic_dec(counts + 1 + unit);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (never) counts[0] = tile[never];
}
#elif defined HELD
kernel ATTRIBUTE void NAME(global float *cells, int rounds) { churn(cells, rounds); }
#ifdef OTHERS
// More kernels than the assembler's log has room for. None calls `churn`.
#define ONE(n) \
  kernel __attribute__((reqd_work_group_size(64, 1, 1))) void other_##n(global float *cells) { \
    cells[get_global_id(0)] *= n; \
  }
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
TEN(1) TEN(2) TEN(3)
#endif
#else
// An array that is indexed at run time lies on the stack, and is no spill.
kernel void NAME(global float *cells, int rounds) {
  size_t item = get_global_id(0);
  float bins[256];
  for (int i = 0; i < 256; i++) bins[i] = 0;
  for (int round = 0; round < rounds; round++) bins[(int)cells[round] & 255] += 1;
  cells[65536 + item % 65536] = bins[item & 255];
}
#endif
