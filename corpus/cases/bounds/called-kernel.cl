// One kernel calls another with a shifted pointer.
// launch: global=32 local=16
// args: data[64]
kernel void negate(global int *values) {
    values[get_global_id(0)] *= -1; // expect: out-of-bounds size=64 index=64 work_item=31,0,0
}

kernel void negate_second_half(global int *data) {
    negate(data + 32 + BUG);
}
