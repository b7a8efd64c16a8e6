// Only the last of 300 rounds lacks its second barrier.
// launch: global=8 local=8
// args: y[8] unwritten; rounds = 300
kernel void pass_round(global int *y, int rounds) {
    local int ring[8];
    int l = get_local_id(0), value = l;
    for (int round = 0; round < rounds; round++) {
        ring[l] = value + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(l + 1) % 8]; // expect: data-race argument=ring
        if (BUG && round == rounds - 1)
            break;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    ring[l] = -value; // expect: data-race argument=ring
    y[l] = value;
}
