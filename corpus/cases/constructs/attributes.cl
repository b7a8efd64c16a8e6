// Attributes, qualifiers and pragmas wherever they may stand.
// launch: global=16
// args: x[64]; out[16] unwritten
#define UNROLLED _Pragma("unroll")

static inline __attribute__((always_inline)) int first(global const int *restrict p) {
    return *p;
}

__attribute__((noinline)) int constant_one(void) {
    return 1;
}

__attribute__((reqd_work_group_size(8, 1, 1))) __attribute__((vec_type_hint(int4)))
__kernel void decorated(__global const int *const restrict x, volatile __global int *out) {
    __local int tile[32] __attribute__((aligned(16)));
    __private int sum __attribute__((unused)) = 0;
    const int i = get_global_id(0), l = get_local_id(0);
#pragma unroll
    for (int k = 0; k < 4; k++)
        tile[4 * l + k] = first(x + 4 * i + k);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l & 1)
#pragma unroll 2
        for (int k = 0; k < 4; k++)
            UNROLLED for (int j = 0; j < 2; j++) sum += tile[k + j];
    out[i] = sum + ((__local int4 *)tile)[7 - l].y + constant_one();
}
