// The second plane is taken to follow the first, where the next buffer may well lie.
// launch: global=1024 local=64
// args: real[1024]; imaginary[1024]; power[1024] unwritten
kernel void square(global const int *real, global const int *imaginary, global int *power) {
    int i = get_global_id(0);
    int a = real[i];
#if BUG
    int b = real[i + get_global_size(0)]; // expect: out-of-bounds argument=real size=1024
#else
    int b = imaginary[i];
#endif
    power[i] = a * a + b * b;
}
