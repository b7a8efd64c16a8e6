// An atomic reads and writes, and images count in pixels.
// launch: global=8x4 local=4x4
// args: in = image 2d 8x4 CL_RGBA CL_FLOAT; out = image 2d 8x4 CL_RGBA CL_FLOAT unwritten; total[1] constant 0
// needs: __IMAGE_SUPPORT__
kernel void pixels(read_only image2d_t in, write_only image2d_t out, global int *total) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)); // count: 32
    float4 sum = read_imagef(in, at) + read_imagef(in, at.yy); // count: 32 image_reads=32*2 float=32*4
    write_imagef(out, at, sum); // count: 32 image_writes=32
    if (at.x < 3) // count: 32 int=32
        atomic_add(total, at.y); // count: 12 global_read=12*4 global_write=12*4 int=?
}
