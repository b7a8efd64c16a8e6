// Addresses pass through integers and void pointers.
// launch: global=8 local=4
// args: bytes[80]; out[8] unwritten
kernel void casts(global const uchar *bytes, global uint *out) {
    int i = get_global_id(0);
    uintptr_t address = ((uintptr_t)(bytes + 1) + 15) & ~(uintptr_t)15;
    global const uint *words = (global const uint *)address;
    global void *target = (global char *)out + i * sizeof(uint);
    ptrdiff_t skipped = (global const uchar *)words - bytes;
    *(global uint *)target = words[i] + *(global const uchar *)(address + i) + skipped;
}
