// Work-items own a short each in local memory, and one reads its neighbour's too soon.
// launch: global=16 local=16
// args: y[16] unwritten
// allow: uninitialized-read
kernel void own_short(global short *y) {
    local short cells[16];
    int l = get_local_id(0);
    cells[l] = l + 1; // expect: data-race argument=cells index=8
    y[l] = cells[BUG && l == 9 ? 8 : l]; // expect: data-race argument=cells index=8
}
