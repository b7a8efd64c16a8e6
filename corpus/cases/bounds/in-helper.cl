// A helper serves two buffers, and is told the wrong length for the shorter.
// launch: global=32 local=16
// args: signal[32]; weights[31]; out[32] unwritten
int clamped(global const int *values, int length, int i) {
    return values[clamp(i, 0, length - 1)]; // expect: out-of-bounds argument=weights index=31 size=31 work_item=31,0,0
}

int weighted(global const int *signal, global const int *weights, int i) {
    return clamped(signal, 32, i + 1) * clamped(weights, BUG ? 32 : 31, i);
}

kernel void weigh(global const int *signal, global const int *weights, global int *out) {
    out[get_global_id(0)] = weighted(signal, weights, get_global_id(0));
}
