// Two work-items own a member each, and one stores the whole struct.
// launch: global=16 local=8
// args: ranges[8] constant 0
typedef struct {
    short least, most;
} Range;

kernel void set_ranges(global Range *ranges) {
    int i = get_global_id(0);
    if (i < 8)
        ranges[i].least = i + 1; // expect: data-race argument=ranges
    else
#if BUG
        ranges[i - 8] = (Range){-1, i}; // expect: data-race argument=ranges
#else
        ranges[i - 8].most = i;
#endif
}
