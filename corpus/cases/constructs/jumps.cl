// Jumps forwards, backwards, out of loops and past declarations.
// launch: global=16 local=8
// args: x[16]; out[16] unwritten
kernel void jumps(global const int *x, global int *out) {
    int i = get_global_id(0), sum = 0, rounds = 0;
    if (i == 3)
        goto done;
again:
    for (int a = 0; a < 4; a++)
        for (int b = 0; b < 4; b++) {
            if (x[4 * a + b] == i)
                goto found;
            sum++;
        }
found:;
    int late[2];
    late[i & 1] = sum;
    sum += late[i & 1];
    if (++rounds < 3)
        goto again;
done:
    out[i] = sum;
}
