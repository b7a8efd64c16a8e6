// One member of a struct of 32 bytes takes a sector for each lane.
// launch: global=256 local=64
// args: bodies[2048] of float; masses[256] unwritten
typedef struct {
    float position[3], velocity[3], mass, charge;
} Body;

kernel void weigh(global const Body *bodies, global float *masses) {
    int i = get_global_id(0);
    float mass = bodies[i].mass; // model: global_reads=32/4 advice=uncoalesced
    masses[i] = mass; // model: global_writes=4/4
}
