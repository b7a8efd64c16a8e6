// A pointer that is kept in a struct runs into the argument that lies next to its own.
// launch: global=1 local=1
// args: first = local 128; second = local 128; out[1] unwritten; last = 31
typedef struct {
    local int *front, *back;
} Pair;

kernel void ends(local int *first, local int *second, global int *out, int last) {
    Pair pair = {first, second};
    pair.back[0] = 5;
    pair.front[last + BUG] = 99; // expect: out-of-bounds argument=first index=32 size=32
    *out = pair.back[0];
}
