// The twin of endless.cl for any device: it takes minutes, but ends.
kernel void grind(global uint *state, uint rounds) {
    uint at = *state;
    for (ulong i = 0; i < rounds * 1000000ul; i++) {
        at = (at ^ at >> 7) * 9 | 1;
    }
    state[1 + get_global_id(0)] = at;
}
// launch: global=2 local=2
// args: state[3] constant 7; rounds = 10000

/* session interrupted
(ndscope) break 7
…
(ndscope) run ^C
…
Interrupted, grind () at slow.cl:…
…
(ndscope) print at % 2
at % 2 = 1
(ndscope) print rounds
rounds = 10000
*/
