// Members of a packed struct are not aligned, and need not be.
// launch: global=8 local=4
// args: records[56] of uchar; out[8] unwritten
typedef struct __attribute__((packed)) {
    uchar kind;
    uint length;
    ushort check;
} Record;

kernel void records_of_seven(global Record *records, global uint *out) {
    int i = get_global_id(0);
    global Record *record = &records[i];
    record->length += record->kind;
    records[i].check++;
    Record copy = *record;
    out[i] = copy.length ^ records[i].check;
}
