// Cases that fall through, nest, and stand inside a loop.
// launch: global=16 local=8
// args: x[32]; out[16] unwritten
kernel void switches(global const int *x, global int *out) {
    int i = get_global_id(0), sum = 0, trips = (i + 4) / 4;
    global const int *p = x;
    switch ((i + 1) % 4) {
    case 0: do { sum += *p++;
    case 3:      sum += *p++;
    case 2:      sum += *p++;
    case 1:      sum += *p++;
            } while (--trips > 0);
    }
    for (int k = 0; k < 4; k++)
        switch (x[i + k] % 5) {
        default:
            sum *= 2;
        case 1:
        case 1 + 1:
            switch (k) case 0: sum += 7;
            break;
        case 4:
            continue;
        }
    out[i] = sum;
}
