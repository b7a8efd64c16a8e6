// A vector is reduced modulo a scalar that was narrowed to zero.
// launch: global=4 local=2
// args: values[4]; moduli[4] range 254 1
kernel void wrap(global ushort2 *values, global const int *moduli) {
    int i = get_global_id(0);
#if BUG
    uchar modulus = moduli[i];
#else
    ushort modulus = moduli[i];
#endif
    values[i] %= (ushort)modulus; // expect: division-by-zero work_item=2,0,0
}
