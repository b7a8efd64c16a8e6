// Types, names and whole statements that come from macros and options.
// launch: global=8 local=4
// args: x[8]; out[8] unwritten
// options: -DT=int -D WIDTH=4 -DSCALE
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR JOIN(T, WIDTH)
#define EACH(k, n) for (int k = 0; k < (n); k++)
#define TWICE(statement) statement statement
#define OPEN out[
#define DEFINE(name, operator) \
    T name(global const VECTOR *v) { return v->x operator v->w; }

DEFINE(plus, +)
DEFINE(times, *)

kernel void expanded(global const VECTOR *x, global T *out) {
    int i = get_global_id(0), sum = __LINE__;
    EACH(k, 2) { TWICE(sum += plus(x + k);) }
#if defined(SCALE) && WIDTH > 2 && __OPENCL_VERSION__ >= 110
    sum *= JOIN(vload, WIDTH)(i, (global const T *)x) /* ] */ .y;
#else
#error "the wrong branch"
#endif
    OPEN i] = sum + ti\
mes(&x[i]) + (INT_MAX >> 30) + (int)M_PI_F;
}
