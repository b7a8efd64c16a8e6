// Words that follow a header of two bytes are read through a cast.
// launch: global=8 local=4
// args: packet[40]; words[8] unwritten
// tags: quick
kernel void unpack(global const uchar *packet, global uint *words) {
    int i = get_global_id(0);
#if BUG
    words[i] = *(global const uint *)(packet + 2 + 4 * i); // expect: misaligned argument=packet
#else
    words[i] = as_uint(vload4(i, packet + 2));
#endif
}
