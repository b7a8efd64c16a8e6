// One work-item writes just past the end, and a later one where there is no memory.
kernel void store(global int *out, long far) {
    int id = get_global_id(0);
    out[id == 2 ? 8 : id] = 1;
    long at = id == 5 ? far : id;
    out[at] = id;
}
// launch: global=8 local=4
// args: out[8] constant 0; far = 10000000000000
// tags: cpu

/* session crash status=1
(ndscope) run
warning: the kernel crashed …
…
[Work-item (2, 0, 0): …
…
(ndscope) continue
[Work-item (5, 0, 0): …
Finding [out-of-bounds]: …
…
(ndscope) print at
at = 10000000000000
*/
