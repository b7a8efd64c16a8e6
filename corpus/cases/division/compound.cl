// A long is divided in place by a difference that can be zero.
// launch: global=8 local=4
// args: values[8] range 1000 1000; pivot = 3
kernel void scale(global long *values, int pivot) {
    int i = get_global_id(0);
    if (BUG || i != pivot)
        values[i] /= i - pivot; // expect: division-by-zero work_item=3,0,0
}
