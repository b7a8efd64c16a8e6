// The whole parts go to a buffer that is one too short.
// launch: global=32 local=8
// args: x[32] range 0 0.75; parts[32] constant 0; wholes[31] constant 0
kernel void split(global const float *x, global float *parts, global float *wholes) {
    int i = get_global_id(0);
    if (i < 31 + BUG)
        parts[i] = fract(x[i], &wholes[i]); // expect: out-of-bounds argument=wholes index=31 size=31 work_item=31,0,0
}
