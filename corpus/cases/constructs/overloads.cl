// Functions of one name, told apart by type and by address space.
// launch: global=8 local=8
// args: x[8]; reals[8]; out[8] unwritten
#define OVERLOAD __attribute__((overloadable))

OVERLOAD int load(global const int *p) { return *p; }
OVERLOAD int load(local const int *p) { return 2 * *p; }
OVERLOAD int load(global const float *p) { return 3 * (int)*p; }
OVERLOAD int width(char value) { return 1; }
OVERLOAD int width(int value) { return 4; }
OVERLOAD int width(float value) { return 40; }

kernel void overloaded(global const int *x, global const float *reals, global int *out) {
    local int tile[8];
    int l = get_local_id(0);
    char small[2] = {1, 2};
    tile[l] = load(x + l);
    out[l] = load(&tile[l]) + load(reals + l) + width(small[l & 1]) + width(small[0] / small[1]) + width(reals[l] * 2);
}
