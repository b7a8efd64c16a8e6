#ifndef RING_H
#define RING_H

#define RING_SIZE 24

int ring_get(global const int *slots, int position) {
#if BUG
    int slot = position & 31;
#else
    int slot = position % RING_SIZE;
#endif
    return slots[slot]; // expect: out-of-bounds argument=ring index=24 size=24 work_item=15,0,0
}

#endif
