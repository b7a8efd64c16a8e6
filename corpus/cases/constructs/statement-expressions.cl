// Statements inside expressions, from macros and written out.
// launch: global=8 local=4
// args: x[16] random -50 50; out[8] unwritten
#define LARGER(a, b) ({ int first = (a), second = (b); first > second ? first : second; })

kernel void statements(global const int *x, global int *out) {
    int i = get_global_id(0);
    int sum = ({
        int total = 0;
        for (int k = 0; k <= i; k++)
            total += x[k];
        total;
    });
    out[({ int at = 7 - i; at; })] = LARGER(x[i], x[i + 8]) + (i & 1 ? LARGER(sum, 0) : ({ x[0]; }));
}
