// Lane l makes l + 1 trips, so the body's 32 passes have 16.5 lanes on average.
// launch: global=64 local=32
// args: y[64] unwritten
kernel void triangle(global uint *y) {
    uint l = get_local_id(0), value = 1;
    for (uint k = 0; k <= l; k++) // model: advice=?
        value = value * 5 + k; // model: active_lanes=16.5
    y[get_global_id(0)] = value; // model: active_lanes=32
}
