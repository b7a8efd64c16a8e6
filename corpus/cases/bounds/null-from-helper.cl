// A search returns null for a missing key, and the caller reads through it.
// launch: global=9
// args: keys[8]; out[9] unwritten
global const int *find(global const int *keys, int key) {
    for (int i = 0; i < 8; i++)
        if (keys[i] == key)
            return keys + i;
    return 0;
}

kernel void look_up(global const int *keys, global int *out) {
    global const int *found = find(keys, get_global_id(0));
    out[get_global_id(0)] = BUG || found ? *found : -1; // expect: out-of-bounds work_item=8,0,0
}
