// Work-item i makes i trips, 28 in all, then 3 and 2.
// launch: global=8 local=4
// args: x[8]; y[8] unwritten
kernel void loops(global const int *x, global int *y) {
    int i = get_global_id(0); // count: 8
    int sum;
    sum = 0; // count: 8
    for (int k = 0; k < i; k++) // count: 28+8 int=36+28
        sum += x[k]; // count: 28 global_read=28*4 int=28
    int left = 3; // count: 8
    while (left > 0) { // count: 8*4 int=8*4
        left--; // count: 8*3 int=8*3
    }
    do { // count: ?
        left += 2; // count: 8*2 int=8*2
    } while (left < 4); // count: 8*2 int=8*2
    y[i] = sum + left; // count: 8 global_write=8*4 int=8
}
