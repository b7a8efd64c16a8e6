// A sampler at program scope is handed to a helper.
// launch: global=8 local=4
// args: picture = image 2d 8x2 CL_RGBA CL_FLOAT; out[8] unwritten
// needs: __IMAGE_SUPPORT__
constant sampler_t raw = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float red(read_only image2d_t image, sampler_t sampler, int x) {
    return read_imagef(image, sampler, (int2)(x, 0)).x; // expect: out-of-bounds argument=picture work_item=7,0,0
}

kernel void right_neighbour(read_only image2d_t picture, global float *out) {
    int x = get_global_id(0);
#if BUG
    out[x] = red(picture, raw, x + 1);
#else
    out[x] = red(picture, edge, x + 1) - red(picture, raw, x);
#endif
}
