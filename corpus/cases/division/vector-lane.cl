// One lane of one divisor is zero.
// launch: global=4 local=2
// args: x[4] range 100 1; by[4] range -10 1; y[4] unwritten
kernel void divide(global const int4 *x, global const int4 *by, global int4 *y) {
    int i = get_global_id(0);
    int4 divisor = by[i];
#if !BUG
    divisor = select(divisor, (int4)1, divisor == 0);
#endif
    y[i] = x[i] / divisor; // expect: division-by-zero work_item=2,0,0
}
