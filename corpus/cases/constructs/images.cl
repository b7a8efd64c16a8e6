// Reads outside an image that its sampler defines, through a helper, and the queries.
// launch: global=8x4 local=4x2
// args: in = image 2d 8x4 CL_RGBA CL_FLOAT; layers = image 2d-array 8x4x2 CL_RGBA CL_SIGNED_INT32
// args: line = image 1d 8 CL_RGBA CL_UNSIGNED_INT8; edge = sampler clamp-to-edge
// args: out = image 2d 8x4 CL_RGBA CL_FLOAT unwritten
// needs: __IMAGE_SUPPORT__
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

float4 tap(read_only image2d_t picture, sampler_t sampler, int2 at) {
    return read_imagef(picture, sampler, at);
}

kernel void pictures(read_only image2d_t in, read_only image2d_array_t layers, read_only image1d_t line,
                     sampler_t edge, write_only image2d_t out) {
    const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = tap(in, edge, at - 2) + tap(in, border, at + 2);
    sum += read_imagef(in, tiled, (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(in)) + 1);
    sum += convert_float4(read_imagei(layers, edge, (int4)(at, 1, 0))) + read_imageui(line, at.x).y;
    write_imagef(out, at, sum);
}
