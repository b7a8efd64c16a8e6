// Built-ins that write through a pointer, into each space.
// launch: global=8 local=8
// args: x[8] range 0.5 1.25; wholes[8] unwritten; exponents[8] unwritten; out[8] unwritten
kernel void outputs(global const float *x, global float *wholes, global int *exponents, global float4 *out) {
    local float2 tile[8];
    int l = get_local_id(0), quotient, signs[2];
    float cosine;
    float part = fract(x[l], wholes + l) + frexp(x[l], &exponents[l]);
    float2 parts = modf((float2)(x[l], -x[l]), &tile[l]);
    barrier(CLK_LOCAL_MEM_FENCE);
    float rest = remquo(x[l], 2.0f, &quotient);
    float sine = sincos(x[l], &cosine);
    lgamma_r(x[l], &signs[l & 1]);
    out[l] = (float4)(part + wholes[l] + exponents[l], parts.y + tile[7 - l].x, rest + quotient + signs[l & 1], sine + cosine);
}
