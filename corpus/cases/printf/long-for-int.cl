// A long is printed with %d.
// launch: global=1
// args: x[1] constant 5000000000
// prints: 0,0,0 "5000000000\n"
kernel void show(global const long *x) {
#if BUG
    printf("%d\n", *x); // expect: printf-format
#else
    printf("%ld\n", *x);
#endif
}
