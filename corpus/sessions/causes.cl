// Lines at which a breakpoint cannot hit.
int unused(int x) {
    return x + 1;
}

kernel void never(global int *out) {
    out[0] = 1;
}

kernel void launched(global int *out, int limit) {
    int id = get_global_id(0);
    // Nothing runs here.
    out[id] = id;
#if 0
    out[id] = 0;
#endif
    if (id > limit) {
        out[id] = -1;
    }
}
// launch: global=8 local=4
// args: out[8]; limit = 100

/* session moved
(ndscope) break 12
Breakpoint 1 at causes.cl:13, in launched: …no code…
(ndscope) run
…
Breakpoint 1, launched () at causes.cl:13
13 out[id] = id;
(ndscope) clear 12
Deleted breakpoint 1
*/

/* session never
(ndscope) break 15
Breakpoint 1 (…15) cannot hit: …#if…
(ndscope) break other.cl:3
Breakpoint 2 (other.cl:3) cannot hit: …no program…
(ndscope) break never
Breakpoint 3 (never) cannot hit: …launched…
(ndscope) break 3
Breakpoint 4 (…3) cannot hit: …unused…
(ndscope) break 18
Breakpoint 5 at causes.cl:18, in launched.
(ndscope) break 13 if id == 99
Breakpoint 6 at causes.cl:13, in launched.
(ndscope) break missing
Breakpoint 7 (missing) cannot hit: …
(ndscope) run
[There are no more launches]
Breakpoint 1 (…15) never hit: …#if…
Breakpoint 2 (other.cl:3) never hit: …no program…
Breakpoint 3 (never) never hit: …launched…
Breakpoint 4 (…3) never hit: …unused…
Breakpoint 5 (…18) never hit: …reached…
Breakpoint 6 (…13) never hit: …`id == 99`…
Breakpoint 7 (missing) never hit: …
*/

/* session clean --check
(ndscope) run
[There are no more launches]
*/
