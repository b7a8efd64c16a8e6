// The host passes one buffer as both input and output.
// launch: global=32 local=8
// args: in[32] range 1 1; out = same in
kernel void reverse_and_negate(global const int *in, global int *out) {
    int i = get_global_id(0);
    int value = in[BUG ? 31 - i : i]; // expect: data-race
    out[i] = -value; // expect: data-race
}
