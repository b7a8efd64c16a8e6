// Of two samplers from the host, the one that does not clamp is used past the last slice.
// launch: global=4 local=2
// args: volume = image 3d 4x4x4 CL_RGBA CL_FLOAT; raw = sampler none; edge = sampler clamp-to-edge; out[4] unwritten
// needs: __IMAGE_SUPPORT__
kernel void next_slice(read_only image3d_t volume, sampler_t raw, sampler_t edge, global float *out) {
    int z = get_global_id(0);
    float here = read_imagef(volume, raw, (int4)(1, 1, z, 0)).x;
#if BUG
    float next = read_imagef(volume, raw, (int4)(1, 1, z + 1, 0)).x; // expect: out-of-bounds argument=volume work_item=3,0,0
#else
    float next = read_imagef(volume, edge, (int4)(1, 1, z + 1, 0)).x;
#endif
    out[z] = next - here;
}
