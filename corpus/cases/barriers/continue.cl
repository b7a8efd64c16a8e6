// Everyone skips one trip, but not the same one, so the numbers of barriers agree.
// launch: global=8 local=8
// args: y[8] unwritten
kernel void skip_one(global int *y) {
    int l = get_local_id(0), sum = 0;
    for (int k = 0; k < 4; k++) {
        if (k == (BUG ? l % 4 : 2))
            continue;
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
        sum += k + l;
    }
    y[l] = sum;
}
