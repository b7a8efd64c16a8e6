// Addresses outside a buffer are formed, and never read through.
// launch: global=8 local=4
// args: x[8]; out[8] unwritten; absent = null
kernel void addresses(global const int *x, global int *out, global const int *absent) {
    int i = get_global_id(0), sum = 0;
    global const int *end = &x[8], *from_one = x - 1;
    for (global const int *p = &*(x + i); p != end; p++)
        sum += *p;
    prefetch(x, 8);
    out[i] = sum + from_one[i + 1] + i[x] + end[-1] + (absent != 0 && absent[i]);
}
