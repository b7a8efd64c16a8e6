// Subscripts, targets and divisors with side effects are evaluated once.
// launch: global=8 local=4
// args: x[64] range 1 1; out[8] unwritten
int next(int *counter) {
    return (*counter)++;
}

kernel void effects(global int *x, global int *out) {
    global int *row = x + 8 * get_global_id(0), *p = row;
    int k = 0, divisor = 1, own[4] = {0};
    row[k++] += 10;
    row[next(&k)] *= 3;
    row[++k]--;
    *p++ /= ++divisor;
    (*++p) %= divisor++;
    own[k--] = row[7]++;
    vstore2(vload2(0, row), k++, row);
    atomic_add(p++, 2);
    row[own[3] & 3] = row[6] = 9;
    out[get_global_id(0)] = k + 10 * divisor + 100 * (p - row);
}
