// All read a value, and the last to do so overwrites it. Its own read must not hide the others'.
// launch: global=16 local=16
// args: y[16] unwritten
kernel void take_and_reset(global int *y) {
    local int token;
    int l = get_local_id(0);
    if (l == 0)
        token = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[l] = token; // expect: data-race argument=token
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (l == 15)
        token = 0; // expect: data-race argument=token
}
