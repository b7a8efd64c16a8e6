// Vectors whose type lets them start at any float overlap by half.
// launch: global=2 local=1
// args: x[16]
typedef float4 __attribute__((aligned(4))) Loose;

kernel void spread(global float *x) {
    int i = get_global_id(0);
    *(global Loose *)(x + 2 + (BUG ? 2 : 4) * i) = (float4)(i + 1); // expect: data-race argument=x
}
