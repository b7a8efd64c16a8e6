// A quarter of every warp takes a long branch.
// launch: global=256 local=64
// args: y[256] unwritten
kernel void branches(global uint *y) {
    uint i = get_global_id(0), value = i; // model: active_lanes=32
    if (i % 4 == 0) { // model: active_lanes=32 divergence=1 advice=divergence
        for (int k = 0; k < 50; k++) // model: active_lanes=8 divergence=0
            value = value * 3 + k; // model: active_lanes=8
    } else {
        value += 7; // model: active_lanes=24
    }
    y[i] = value; // model: active_lanes=32 global_writes=4/4
}
