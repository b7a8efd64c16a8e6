// `__nd->state` is null unless the work-item's steps and values are being recorded. `__nd->stores` is
// the same, but also set where only its writes to shared memory are.
// Every function here takes null for a state.
#define __nd_may(state) (__nd_SHUNS_BRANCHES || (state))
#define __nd_if(state, call) (__nd_may(state) ? (call) : (void)0)
#define __nd_active(state) (__nd_waits ? 0 : (state))
#define __nd_step(site) \
    (__nd_count_step(site), (void)(__nd_may(__nd->state) && (__nd->state = __nd_on_step(__nd->state, site, __nd_waits))))
#define __nd_passed() \
    (__nd_count_barrier(), (void)(__nd_may(__nd->stores) && (__nd->stores = __nd_on_barrier(__nd->stores, __nd_waits))))
#define __nd_for(head) (((head) & (15 | __nd_IS_PRIVATE)) == __nd_STORE ? __nd->stores : __nd->state)
#define __nd_note(head, address, bits) __nd_if(__nd_for(head), __nd_on_bits(__nd_active(__nd_for(head)), head, address, bits))
#define __nd_note_bytes(head, address, space, from, bytes) \
    __nd_if(__nd_for(head), __nd_on_bytes(__nd_active(__nd_for(head)), head, address, space, from, bytes))
#define __nd_ORDERS(state) ((state) - (state)[__nd_OWN])

__nd_apart __global ulong *__nd_unless(__global ulong *state, int is_other_group, uint phase) {
    return !state || is_other_group || state[__nd_PHASE] == phase ? 0 : state;
}

__nd_inline __global ulong *__nd_room(__global ulong *state, uint words) {
    ulong at = state[__nd_CURSOR];
    if (at + words > state[__nd_END]) {
        state[__nd_PHASE] = __nd_DONE;
        return 0;
    }
    state[__nd_CURSOR] = at + words;
    return __nd_ORDERS(state) + at;
}

__nd_apart void __nd_seek(__global ulong *state, uint mark) {
    __global ulong *orders = __nd_ORDERS(state);
    ulong step = state[__nd_STEPS] - 1;
    if (step >= state[__nd_SEEK_FROM] && step < state[__nd_SEEK_TO]
        && ((__global uchar *)(orders + orders[__nd_MARKS]))[mark]) {
        state[__nd_FOUND] = step + 1;
        if (!orders[__nd_IS_BACKWARD])
            state[__nd_SEEK_TO] = 0;
    }
}

// Gives null once nothing more is wanted of the work-item.
__nd_apart __global ulong *__nd_on_step(__global ulong *state, uint site, int waits) {
    if (!state || waits)
        return state;
    __global ulong *orders = __nd_ORDERS(state);
    ulong step = state[__nd_STEPS], phase = state[__nd_PHASE], hash = __nd_mix(state[__nd_HASH], site);
    ulong check = state[__nd_CHECK], seek_to = state[__nd_SEEK_TO];
    if (step + 1 >= orders[__nd_STEP_LIMIT]) {
        state[__nd_PHASE] = __nd_CUT_OFF;
        return 0;
    }
    state[__nd_STEPS] = step + 1;
    state[__nd_HASH] = hash;
    if (step == check)
        state[__nd_CHECKED] = hash | 1;
    if (step < seek_to)
        __nd_seek(state, site);
    if (phase == __nd_WAITING) {
        __global ulong *visits = orders + state[__nd_VISITS];
        ulong visit = __nd_next_visit(visits[site], state[__nd_EPOCH]), start_site = state[__nd_START_SITE];
        if (start_site ? start_site == site + 1 && visit == state[__nd_START] : step == state[__nd_START]) {
            state[__nd_PHASE] = phase = __nd_LOGGING;
            state[__nd_FIRST_STEP] = step;
            state[__nd_FIRST_EPOCH] = state[__nd_EPOCH];
        } else {
            visits[site] = visit;
        }
    }
    __global ulong *event = phase == __nd_LOGGING ? __nd_room(state, 1) : 0;
    if (event) {
        *event = upsample(site, (uint)__nd_STEP);
        state[__nd_LAST_HASH] = hash | 1;
    }
    return event || phase == __nd_WAITING || step < check || step < seek_to ? state : 0;
}

__nd_apart void __nd_on_mark(__global ulong *state, uint kind, uint operand) {
    __global ulong *event = state[__nd_PHASE] == __nd_LOGGING ? __nd_room(state, 1) : 0;
    if (event)
        *event = upsample(operand, kind);
}

// Gives null once no more of its writes are wanted.
__nd_apart __global ulong *__nd_on_barrier(__global ulong *state, int waits) {
    if (!state || waits)
        return state;
    ulong epoch = ++state[__nd_EPOCH], last = __nd_ORDERS(state)[__nd_LAST_EPOCH];
    if (epoch > last && state[__nd_PHASE] == __nd_WAITING)
        state[__nd_PHASE] = __nd_DONE;
    __nd_on_mark(state, __nd_BARRIER, 0);
    return state[__nd_PHASE] == __nd_STORING && epoch == last ? 0 : state;
}

// The atomic that holds the last ticket reads back what all of them have left.
__nd_apart void __nd_on_atomic(__global ulong *state) {
    if (!state)
        return;
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint ticket = atomic_inc((volatile __global uint *)(__nd_ORDERS(state) + __nd_TICKETS));
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    __nd_on_mark(state, __nd_TICKET, ticket + 1);
}

__nd_apart void __nd_on_clear(__global ulong *state, uint slot, uint bytes) {
    if (!state)
        return;
    if (state[__nd_PHASE] == __nd_WAITING && state[__nd_IMAGE])
        for (uint at = 0; at < bytes; at++)
            ((__global ushort *)(__nd_ORDERS(state) + state[__nd_IMAGE]))[slot + at] = 0;
    __nd_on_mark(state, bytes << 8 | __nd_CLEAR, slot);
}

__nd_apart void __nd_peek(__global ulong *state, ulong address, ulong bits, uint bytes) {
    __global ulong *orders = __nd_ORDERS(state);
    ulong base = state[__nd_STATE_COUNT + 2 * orders[__nd_PEEK_OBJECT]], wanted = orders[__nd_PEEK_BYTES];
    bool is_late = state[__nd_EPOCH] == orders[__nd_LAST_EPOCH];
    __global uint *cells = (__global uint *)(orders + orders[__nd_CELLS]) + (is_late ? wanted : 0);
    for (uint at = 0; at < bytes; at++) {
        ulong offset = address + at - base - orders[__nd_PEEK_OFFSET];
        if (offset < wanted)
            cells[offset] = (uint)(state[__nd_MEMBER] + 1) << 8 | (uchar)(bits >> 8 * at);
    }
}

// For a `VALUE`, `address` is added to the head's offset.
__nd_apart void __nd_on_bits(__global ulong *state, ulong head, ulong address, ulong bits) {
    if (!state)
        return;
    __global ulong *orders = __nd_ORDERS(state);
    uint kind = head & 15, bytes = (uint)head >> 8;
    ulong operand = head >> 32, phase = state[__nd_PHASE];
    if (head & __nd_IS_HASHED)
        state[__nd_HASH] = __nd_mix(state[__nd_HASH], bits);
    if (phase >= __nd_DONE)
        return;
    for (uint at = 0; head & __nd_MAY_BE_PRIVATE && kind != __nd_VALUE && at < __nd_PRIVATE_OBJECTS; at++) {
        __global ulong *object = orders + __nd_ORDERS_COUNT + 3 * at;
        ulong base = state[__nd_STATE_COUNT + 2 * at];
        if (base && address - (base - 1) < object[2]) {
            if (kind == __nd_SEEN)
                return;
            kind = __nd_VALUE;
            operand = object[1];
            address -= base - 1;
        }
    }
    if (kind == __nd_VALUE ? (operand += address) > __nd_IMAGE_BYTES - bytes : (head & __nd_IS_PRIVATE) != 0)
        return;
    if (phase == __nd_LOGGING) {
        __global ulong *event = __nd_room(state, kind == __nd_VALUE ? 2 : 3);
        if (event) {
            event[0] = upsample((uint)operand, bytes << 8 | kind);
            event[1] = bits;
            if (kind != __nd_VALUE)
                event[2] = address;
        }
    } else if (kind == __nd_VALUE && state[__nd_IMAGE]) {
        __global ushort *cells = (__global ushort *)(orders + state[__nd_IMAGE]) + operand;
        for (uint at = 0; at < bytes; at++)
            cells[at] = 256 | (uchar)(bits >> 8 * at);
    } else if (kind == __nd_STORE && orders[__nd_PEEK_BYTES] && operand == orders[__nd_PEEK_REALM]) {
        __nd_peek(state, address, bits, bytes);
    }
}

__nd_apart void __nd_on_bytes(__global ulong *state, ulong head, ulong address, uint space, ulong from, uint bytes) {
    for (uint at = 0; state && at < bytes; at += 8) {
        uint length = bytes - at < 8 ? bytes - at : 8;
        __nd_on_bits(state, head | length << 8, address + at, __nd_bits_at(space, from + at, length));
    }
}

// A private object's address is kept plus 1, since it may be 0. One that it overlaps has ended.
__nd_apart void __nd_on_object(__global ulong *state, uint number, ulong address, ulong native) {
    if (!state)
        return;
    __global ulong *bases = state + __nd_STATE_COUNT, *objects = __nd_ORDERS(state) + __nd_ORDERS_COUNT;
    bool is_private = number < __nd_PRIVATE_OBJECTS;
    for (uint at = 0; is_private && at < __nd_PRIVATE_OBJECTS; at++) {
        ulong base = bases[2 * at] - 1;
        if (bases[2 * at] && base < address + objects[3 * number + 2] && address < base + objects[3 * at + 2]) {
            bases[2 * at] = 0;
            __nd_on_clear(state, objects[3 * at], 8);
        }
    }
    bases[2 * number] = address + is_private;
    bases[2 * number + 1] = native;
    if (is_private)
        __nd_on_bits(state, 8 << 8 | __nd_VALUE, objects[3 * number], address);
}

// Each work-item notes its share of an asynchronous copy, from the source.
__nd_apart void __nd_on_copy(__global ulong *state, ulong head, ulong to, ulong to_step, uint space, ulong from,
                             ulong from_step, ulong count, uint bytes, uint items) {
    for (ulong at = state ? state[__nd_MEMBER] : count; at < count; at += items)
        __nd_on_bytes(state, head, to + at * to_step, space, from + at * from_step, bytes);
}
