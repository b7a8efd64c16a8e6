// A transpose uses the wrong pitch for a matrix that is not square.
// launch: global=16x8 local=8x4
// args: in[128]; out[128] unwritten; width = 16; height = 8
kernel void transpose(global const float *in, global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
#if BUG
    int pitch = width;
#else
    int pitch = height;
#endif
    out[x * pitch + y] = in[y * width + x]; // expect: out-of-bounds argument=out size=128
}
