// Many groups draw tickets at once, so each run gives a work-item others.
kernel void draw(global uint *next, global uint *out) {
    uint sum = 0;
    for (int i = 0; i < 200; i++) {
        sum += atomic_inc(next);
    }
    out[get_global_id(0)] = sum;
}
// launch: global=4096 local=4
// args: next[1] constant 0; out[4096]
// tags: racy

/* session differing NDSCOPE_WINDOW_WORDS=64
(ndscope) work-item 3001
…
(ndscope) run
…
(ndscope) advance 7
…
warning: the launch had to be run again, and work-item (3001, 0, 0) did not do the same as before…
    from here on, …
7 out[get_global_id(0)] = sum;
*/
