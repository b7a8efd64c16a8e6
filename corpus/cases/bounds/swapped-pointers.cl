// Two buffers of different lengths change places on every pass.
// launch: global=16 local=8
// args: front[16]; back[15]; out[16] unwritten
kernel void alternate(global const int *front, global const int *back, global int *out) {
    int i = get_global_id(0), sum = 0;
    global const int *from = front, *other = back;
    for (int pass = 0; pass < 4; pass++) {
        if (BUG || i < 15)
            sum += from[i]; // expect: out-of-bounds argument=back index=15 size=15 work_item=15,0,0
        global const int *held = from;
        from = other;
        other = held;
    }
    out[i] = sum;
}
