// Lanes that read one word share a pass. A stride of two words takes two.
// launch: global=128 local=64
// args: y[128] unwritten
kernel void shared_words(global int *y) {
    local int words[128];
    int l = get_local_id(0);
    words[l] = l; // model: local_accesses=1/1
    words[l + 64] = -l;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = words[5]; // model: local_accesses=1/1
    sum += words[l / 4]; // model: local_accesses=1/1
    sum += ((local char *)words)[l]; // model: local_accesses=1/1
    sum += words[3 * (l & 31)]; // model: local_accesses=1/1
    sum += words[2 * l]; // model: local_accesses=2/1 advice=?
    y[get_global_id(0)] = sum;
}
