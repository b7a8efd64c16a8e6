// Cursors that helpers advance, and arrays of pointers.
// launch: global=8 local=4
// args: a[16]; b[16] range 100 1; out[8] unwritten
int take(global const int **cursor) {
    return *(*cursor)++;
}

kernel void cursors(global const int *a, global const int *b, global int *out) {
    int i = get_global_id(0);
    global const int *sources[2] = {a + 2 * i, b + 2 * i};
    global const int **chosen = &sources[i & 1];
    int first = take(chosen);
    int own = 5, *p = &own, **pp = &p;
    **pp += take(chosen);
    out[i] = first + own + (*chosen)[-1] + sources[~i & 1][1];
}
