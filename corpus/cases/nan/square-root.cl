// A root of a negative number. The lines that merely pass the NaN on are not at fault.
// launch: global=8 local=4
// args: x[8] range 6 -1; y[8] unwritten
// tags: quick
kernel void roots(global const float *x, global float *y) {
    int i = get_global_id(0);
    float value = BUG ? x[i] : fmax(x[i], 0);
    float root = sqrt(value); // expect: nan work_item=7,0,0
    float doubled = root * 2;
    y[i] = doubled + 1;
}
