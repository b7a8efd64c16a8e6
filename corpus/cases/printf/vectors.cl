// Vectors of every length and of every size of lane.
// launch: global=1
// args: x[1] range -2 1
// prints: 0,0,0 "-2,-1 -2,-1,0 fe,ff,00,01\n"
// prints: 0,0,0 " -2, -1,  0,  1,  2,  3,  4,  5\n"
// prints: 0,0,0 "-2,-1,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n"
// prints: 0,0,0 "-0.50,-0.25,0.00,0.25 1.2e+01,1.3e+01 0xa,0xb\n"
// tags: quick
kernel void vectors(global const int16 *x) {
    printf("%v2ld %v3hld %02v4hhx\n", convert_long2(x->s01), x->s012, convert_uchar4(x->s0123));
    printf("%3v8hd\n", convert_short8(x->lo));
    printf("%v16hli\n", *x);
    printf("%.2v4hlf %.1v2hle %#v2hlx\n", convert_float4(x->s0123) / 4, convert_float2(x->sef), as_uint2(x->scd));
}
