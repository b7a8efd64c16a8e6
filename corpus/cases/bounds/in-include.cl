// A header masks a position, though the ring's size is no power of two.
// launch: global=16 local=8
// args: ring[24]; out[16] unwritten; head = 9
// tags: quick
#include "ring.h"

kernel void drain(global const int *ring, global int *out, int head) {
    int i = get_global_id(0);
    out[i] = ring_get(ring, head + i);
}
