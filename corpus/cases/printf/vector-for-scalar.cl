// A vector is given to a scalar conversion, inside a macro.
// launch: global=1
// args: x[1]
// prints: 0,0,0 "at 0.0,1.0\n"
#define LOG(format, value) printf("at " format "\n", value)

kernel void show(global const float2 *x) {
#if BUG
    LOG("%.1f", *x); // expect: printf-format
#else
    LOG("%.1v2hlf", *x);
#endif
}
