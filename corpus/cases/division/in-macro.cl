// A macro rounds up to a multiple of zero. Dividing a float by zero is no fault.
// launch: global=4 local=2
// args: y[4] unwritten; ratios[4] unwritten; block = 0
#define BLOCKS(count, size) (((count) + (size) - 1) / (size))

kernel void blocks(global int *y, global float *ratios, int block) {
    int i = get_global_id(0);
    ratios[i] = (i + 1.0f) / block;
    y[i] = BLOCKS(i + 10, BUG ? block : max(block, 1)); // expect: division-by-zero
}
