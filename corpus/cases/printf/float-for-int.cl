// A float is printed with %d.
// launch: global=2 local=2
// args: x[2] range 1.5 1
// prints: 0,0,0 "1.5\n"
// prints: 1,0,0 "2.5\n"
// tags: quick
kernel void show(global const float *x) {
#if BUG
    printf("%d\n", x[get_global_id(0)]); // expect: printf-format
#else
    printf("%.1f\n", x[get_global_id(0)]);
#endif
}
