// Bodies without braces, empty bodies, and an else that belongs to the inner if.
// launch: global=16 local=8
// args: x[16]; out[16] constant 0
#define BUMP(target) do { (target)++; } while (0)

void store_if_odd(global int *target, int value) { if (!(value & 1)) return; *target += value; }

kernel void bare(global const int *x, global int *out) {
    int i = get_global_id(0), k = 0;
    if (i > 3) if (i > 9) BUMP(out[i]); else out[i] = 5; else if (i) ; else out[i]--;
    while (k < 15 && x[k++] < i);
    do k += 2; while (k < 9);
    for (;;) if (++k > 12) break;
    do { if (k & 1) continue; out[i] += k; } while (--k > 8);
    {{}}
    return store_if_odd(out + i, k + i);
}
