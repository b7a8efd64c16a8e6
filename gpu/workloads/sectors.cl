// Patterns of access, which programs/sectors.cu also compiles as CUDA. Each runs on SIDE × SIDE work-items in
// groups of 16 × 16, with 32 floats of `in` and of `out` for each.
#define SIDE 256
#define PATTERN(name) __kernel void name(__global const float *in, __global float *out)
// Consecutive within a warp.
#define I ((get_group_id(1) * (SIDE / 16) + get_group_id(0)) * 256 + get_local_id(1) * 16 + get_local_id(0))

PATTERN(coalesced) {
    out[I] = in[I];
}

PATTERN(shifted) {
    out[I + 3] = in[I + 1];
}

PATTERN(strided) {
    out[2 * I] = in[32 * I];
}

PATTERN(broadcast) {
    out[I] = in[I / 32];
}

PATTERN(vectors) {
    ((__global float4 *)out)[I] = ((__global const float4 *)in)[I];
}

PATTERN(bytes) {
    ((__global unsigned char *)out)[I] = ((__global const unsigned char *)in)[I];
}

PATTERN(transposed) {
    unsigned x = get_group_id(0) * 16 + get_local_id(0), y = get_group_id(1) * 16 + get_local_id(1);
    out[x * SIDE + y] = in[y * SIDE + x];
}

PATTERN(gathered) {
    unsigned mixed = (unsigned)I * 2654435761u;
    out[I] = in[I / 256 * 256 + ((mixed ^ mixed >> 15) * 2246822519u >> 24)];
}

PATTERN(guarded) {
    if (I % 32 < 12)
        out[I] = in[I];
}

PATTERN(looped) {
    float sum = in[I];
    for (int k = 0; k < 8; k++)
        sum += in[4 * I + k * 4 * SIDE * SIDE];
    out[I] = sum;
}
