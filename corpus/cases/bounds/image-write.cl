// The range is rounded up, and the guard tests only x.
// launch: global=8x8 local=4x4
// args: picture = image 2d 8x7 CL_RGBA CL_FLOAT constant 0
// needs: __IMAGE_SUPPORT__
// tags: quick
kernel void paint(write_only image2d_t picture) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < get_image_width(picture) && (BUG || at.y < get_image_height(picture)))
        write_imagef(picture, at, (float4)(at.x, at.y, 0, 1)); // expect: out-of-bounds argument=picture
}
