// The format has a conversion more than there are arguments.
// launch: global=1
// args: x[2] range 4 1
// prints: 0,0,0 "4 of 5\n"
kernel void show(global const int *x) {
#if BUG
    printf("%d of %d\n", x[0]); // expect: printf-format
#else
    printf("%d of %d\n", x[0], x[1]);
#endif
}
