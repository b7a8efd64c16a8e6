// A group of 48 is a full warp and half of one.
// launch: global=192 local=48
// args: y[192] unwritten
kernel void fill(global int *y) {
    y[get_global_id(0)] = 1; // model: active_lanes=24 global_writes=3/3
}
