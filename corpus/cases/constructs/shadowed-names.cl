// One name means several arrays, and common names are taken.
// launch: global=8 local=8
// args: data[8]; out[8] unwritten
constant int size[2] = {3, 4};

int count(int count) {
    return count + size[1];
}

kernel void shadows(global const int *data, global int *out) {
    local int state[8];
    int l = get_local_id(0), index = data[l], context = 0, p = 1, _t = 2;
    state[l] = index;
    {
        int data[12] = {[11] = 5}, size = 11;
        context += data[size];
        {
            local int *data = state;
            int state[1] = {data[l]};
            context += state[0];
        }
    }
    for (int l = 0; l < 2; l++) {
        constant int *out = size;
        context += out[l];
    }
    out[l] = count(context) + data[7 - l] + p + _t;
}
