// Every integer conversion, with flags, widths, precisions and lengths.
// launch: global=1
// args: x[3] constant -42 255 0; big[1] constant -5000000000
// prints: 0,0,0 "-42 -42 4294967254 377 ff FF\n"
// prints: 0,0,0 "[  -42] [-42  ] [-0042] [+255] [ 255] [00255] [  0ff]\n"
// prints: 0,0,0 "0377 0xff 0XFF 0 []\n"
// prints: 0,0,0 "-1 214 -42 65494\n"
// prints: 0,0,0 "-5000000000 18446744068709551616 fffffffed5fa0e00\n"
kernel void integers(global const int *x, global const long *big) {
    printf("%d %i %u %o %x %X\n", x[0], x[0], x[0], x[1], x[1], x[1]);
    printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%.5d] [%5.3x]\n", x[0], x[0], x[0], x[1], x[1], x[1], x[1]);
    printf("%#o %#x %#X %#x [%.0d]\n", x[1], x[1], x[1], x[2], x[2]);
    printf("%hhd %hhu %hd %hu\n", (char)x[1], (uchar)x[0], (short)x[0], (ushort)x[0]);
    printf("%ld %lu %lx\n", *big, (ulong)*big, (ulong)*big);
}
