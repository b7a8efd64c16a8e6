// A character is printed with %s.
// launch: global=1
// args: x[1] constant 65
// prints: 0,0,0 "grade A\n"
kernel void show(global const char *x) {
#if BUG
    printf("grade %s\n", *x); // expect: printf-format
#else
    printf("grade %c\n", *x);
#endif
}
