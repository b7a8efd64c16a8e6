// A read without a sampler does not clamp.
// launch: global=8x1 local=4x1
// args: picture = image 2d 8x2 CL_RGBA CL_UNSIGNED_INT8; out[8] unwritten
// needs: __IMAGE_SUPPORT__
kernel void right_neighbour(read_only image2d_t picture, global uint *out) {
    int x = get_global_id(0);
    int2 at = (int2)(BUG ? x + 1 : min(x + 1, 7), 0);
    out[x] = read_imageui(picture, at).x; // expect: out-of-bounds argument=picture work_item=7,0,0
}
