// Accesses and divisions that would be faults if their guards were not honoured.
// launch: global=16 local=8
// args: x[10]; out[16] unwritten; n = 10
// tags: quick
kernel void guards(global const int *x, global int *out, int n) {
    int i = get_global_id(0), calls = 0;
    int a = i < n && x[i] > 2;
    int b = i >= n || x[i] == 0 || 100 / x[i] > 20;
    int c = i < n ? i > 0 ? x[i - 1] : x[i] : i - n < n ? x[i - n] : 0;
    i & 1 && ++calls;
    i & 2 ? (void)calls++ : (void)0;
    out[i] = a + 2 * b + 4 * calls + 16 * c + (0 && x[1000]);
}
