// Kernels that are each held back by one thing. They build as OpenCL C, and as CUDA inside
// programs/limits.cu. Each takes two buffers of 64 Mi floats, and groups of 256.

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#define GLOBAL
#define LOCAL __shared__
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#define get_local_id(axis) threadIdx.x
#define barrier(fence) __syncthreads()
#else
#define KERNEL kernel
#define GLOBAL global
#define LOCAL local
#endif

#define FLOATS (1 << 26)

// 16 Mi work-items.
KERNEL void streaming(GLOBAL float4 *out, GLOBAL const float4 *in) {
  unsigned id = get_global_id(0);
  out[id] = in[id]; // stalls: streaming
}

// The others take 1 Mi.
KERNEL void scattered(GLOBAL float *out, GLOBAL const float *in) {
  unsigned id = get_global_id(0);
  float sum = 0;
  for (unsigned turn = 0; turn < 8; turn++) {
    sum += in[(id * 64 + turn * 8) % FLOATS];
  }
  out[id] = sum;
}

KERNEL void multiplying(GLOBAL float *out, GLOBAL const float *in) {
  unsigned id = get_global_id(0);
  float a = in[id], b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 32
  for (int turn = 0; turn < 2048; turn++) {
    a = fma(a, 0.5f, b), b = fma(b, 0.25f, c), c = fma(c, 0.5f, d), d = fma(d, 0.25f, 1.0f); // stalls: multiplying
  }
  out[id] += a + b + c + d;
}

// Few work-items run, and each load's address comes from the one before.
KERNEL void chasing(GLOBAL float *out, GLOBAL const float *in) {
  unsigned id = get_global_id(0), at = id;
  if (id >= 1 << 16) return;
  for (int turn = 0; turn < 1000; turn++) {
    at = (at + 65536 + (unsigned)in[at]) % FLOATS; // stalls: chasing
  }
  out[id] = at;
}

#define THROUGH_BANKS(stride)                                       \
  LOCAL float tile[32 * 33];                                        \
  unsigned id = get_global_id(0), lane = get_local_id(0) % 32;      \
  for (unsigned at = get_local_id(0); at < 32 * 33; at += 256) tile[at] = in[at]; \
  barrier(CLK_LOCAL_MEM_FENCE);                                     \
  float sum = 0;                                                    \
  for (unsigned turn = 0; turn < 256; turn++) sum += ((LOCAL_POINTER)tile)[lane * stride + turn % 32]; \
  out[id] = sum;

#ifdef __CUDACC__
#define LOCAL_POINTER volatile float *
#else
#define LOCAL_POINTER local volatile float *
#endif

KERNEL void conflicting(GLOBAL float *out, GLOBAL const float *in) {
  THROUGH_BANKS(32) // stalls: conflicting
}

KERNEL void padded(GLOBAL float *out, GLOBAL const float *in) {
  THROUGH_BANKS(33)
}

// One lane in each warp has 64 times the work of the others.
KERNEL void diverging(GLOBAL float *out, GLOBAL const float *in) {
  unsigned id = get_global_id(0);
  float a = in[id], b = a + 1;
  int turns = id % 32 == 7 ? 2048 : 32;
  for (int turn = 0; turn < turns; turn++) {
    a = fma(a, 0.5f, b), b = fma(b, 0.25f, 1.0f); // stalls: diverging
  }
  out[id] = a + b;
}
