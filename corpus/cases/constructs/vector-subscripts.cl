// Lanes chosen by a subscript, and by a pointer to the elements.
// launch: global=16 local=8
// args: vectors[16]; out[16] unwritten
kernel void subscripts(global int4 *vectors, global int *out) {
    int i = get_global_id(0);
    int4 copy = vectors[i];
    copy[i & 3] = -1;
    vectors[i][(i + 1) & 3] += copy[2];
    out[i] = vectors[i][i & 3] + ((int *)&copy)[3] + ((global int *)&vectors[i])[1];
}
