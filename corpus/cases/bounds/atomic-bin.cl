// The largest value falls into a bin that does not exist.
// launch: global=65
// args: values[65]; bins[8] constant 0
kernel void histogram(global const int *values, global int *bins) {
    int bin = values[get_global_id(0)] / 8;
#if !BUG
    bin = min(bin, 7);
#endif
    atomic_inc(&bins[bin]); // expect: out-of-bounds argument=bins index=8 size=8 work_item=64,0,0
}
