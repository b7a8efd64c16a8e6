// Work-item i enters the body i + 1 times, 36 in all, and breaks in the last. Of the other
// 28 trips, 0+0+1+1+2+2+3+3 = 12 have an odd k.
// launch: global=8 local=8
// args: x[8]; y[8] unwritten
kernel void leave(global const int *x, global int *y) {
    int i = get_global_id(0), sum = 0; // count: 8
    for (int k = 0; k < 100; k++) { // count: 36 int=36+28
        if (k == i) // count: 36 int=36
            break; // count: 8
        if (k & 1) // count: 28 int=28
            continue; // count: 12
        sum += x[k]; // count: 16 global_read=16*4 int=16
    }
    y[i] = sum; // count: 8 global_write=8*4
}
