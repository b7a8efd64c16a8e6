// The program's sampler has no addressing mode.
// launch: global=8x1 local=4x1
// args: picture = image 2d 8x2 CL_RGBA CL_FLOAT; out[8] unwritten
// needs: __IMAGE_SUPPORT__
#if BUG
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
#else
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
#endif

kernel void left_neighbour(read_only image2d_t picture, global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(picture, nearest, (int2)(x - 1, 1)).x; // expect: out-of-bounds argument=picture work_item=0,0,0
}
