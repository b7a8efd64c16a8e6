// A vector of four is printed as one of two.
// launch: global=1
// args: x[1]
// prints: 0,0,0 "0,1,2,3\n"
kernel void show(global const int4 *x) {
#if BUG
    printf("%v2hld\n", *x); // expect: printf-format
#else
    printf("%v4hld\n", *x);
#endif
}
