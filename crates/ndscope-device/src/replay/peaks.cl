// Loads the memory or the arithmetic units as fully as it can. One kernel does all, since each
// build takes longer than the measuring. peaks.rs defines the macros.
#ifdef IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef IS_CPU
// A core reads fastest straight ahead, and a warp when its lanes lie side by side.
#define FIRST (get_global_id(0) * count)
#define STRIDE 1
#else
#define FIRST (get_group_id(0) * GROUP * count + get_local_id(0))
#define STRIDE GROUP
#endif

// Six independent chains hide the units' latency, and fit AVX2's registers.
#define CHAINS(STEP) STEP(x0) STEP(x1) STEP(x2) STEP(x3) STEP(x4) STEP(x5)
#define ROUND(STEP) \
  CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP)
#define MULTIPLY_ADD(x) x = x * a + b;
#define ADD_XOR(x) x = (x + a) ^ b;

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void ndscope_peak(__global const uint *settings, __global WORDS *memory) {
  uint task = settings[0], count = settings[1];
  __global WORDS *own = memory + FIRST;
  if (task == READ) {
    WORDS sum = 0;
    for (uint i = 0; i < count; i += 4, own += 4 * STRIDE)
      sum += own[0] + own[STRIDE] + own[2 * STRIDE] + own[3 * STRIDE];
    // The memory holds zeros, which the compiler cannot know.
    if (any(sum != 0)) memory[0] = sum;
  } else if (task == UPDATE) {
    for (uint i = 0; i < count; i += 4, own += 4 * STRIDE) {
      WORDS w0 = own[0], w1 = own[STRIDE], w2 = own[2 * STRIDE], w3 = own[3 * STRIDE];
      own[0] = ~w0, own[STRIDE] = ~w1, own[2 * STRIDE] = ~w2, own[3 * STRIDE] = ~w3;
    }
  } else {
    __global NUMBERS *numbers = (__global NUMBERS *)memory;
    NUMBERS a = (NUMBER)settings[2], b = (NUMBER)settings[3], id = (NUMBER)get_global_id(0);
    NUMBERS x0 = numbers[0] + id, x1 = numbers[1] + id, x2 = numbers[2] + id;
    NUMBERS x3 = numbers[3] + id, x4 = numbers[4] + id, x5 = numbers[5] + id;
    if (task == MULTIPLY)
      for (uint i = 0; i < count; i++) { ROUND(MULTIPLY_ADD) }
#ifdef IS_INT
    else
      for (uint i = 0; i < count; i++) { ROUND(ADD_XOR) }
#endif
    numbers[6 + get_global_id(0)] = x0 + x1 + x2 + x3 + x4 + x5;
  }
}
