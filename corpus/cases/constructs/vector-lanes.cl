// Lanes of vectors in memory, as values and as targets.
// launch: global=16 local=8
// args: in[16]; out[16] constant 0; wide[16]
// tags: quick
kernel void lanes(global const float4 *in, global float4 *out, global int16 *wide) {
    int i = get_global_id(0);
    global float4 *p = out + i;
    out[i].x = in[i].w;
    p->yz = in[i].zy;
    (*p).w += (in + i)->s1;
    p->wx = p->xw;
    p->hi.lo *= 2;
    wide[i].odd.hi = wide[i].even.lo;
    wide[i].sF0 += wide[i].s12;
    wide[i].lo.hi.odd.x++;
    wide[i].s4 = wide[i].s0000.z + (wide[i] + 1).sa;
}
