// Lanes count one by one, and a float3 is 12 bytes.
// launch: global=8 local=4
// args: quads[8]; triples[8]; bytes[64]; halves[32]
kernel void lanes(global float4 *quads, global float3 *triples, global uchar *bytes, global half *halves) {
    int i = get_global_id(0); // count: 8
    float4 quad = quads[i]; // count: 8 global_read=8*16
    quad = fma(quad, quad, quad); // count: 8 float=8*4*2
    quad = fmax(quad, 1.0f) * 2; // count: 8 float=8*4*2
    triples[i] += quad.xyz; // count: 8 global_read=8*12 global_write=8*12 float=8*3
    quads[i].x = quads[i].w; // count: 8 global_read=8*4 global_write=8*4
    quads[i].hi *= triples[i].xz; // count: 8 global_read=8*16 global_write=8*8 float=8*2
    uchar8 eight = vload8(i, bytes); // count: 8 global_read=8*8
    vstore8(eight ^ (uchar8)1, i, bytes); // count: 8 global_write=8*8 int=8*8
    vstore_half4(vload_half4(i, halves).wzyx, i, halves); // count: 8 global_read=8*8 global_write=8*8
}
