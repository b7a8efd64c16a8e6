// A member of the particle after the last is read.
// launch: global=16 local=8
// args: particles[64] of float; gaps[16] unwritten
typedef struct {
    float x, y, z, mass;
} Particle;

kernel void gap(global const Particle *particles, global float *gaps) {
    int i = get_global_id(0);
    global const Particle *next = particles + (BUG ? i + 1 : min(i + 1, 15));
    gaps[i] = next->y - particles[i].y; // expect: out-of-bounds argument=particles work_item=15,0,0
}
