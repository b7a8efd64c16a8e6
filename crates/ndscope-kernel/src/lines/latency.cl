// `latency.rs` has the clocks' names, by these numbers.
#if __nd_NVIDIA
#define __nd_CLOCK 1
__nd_inline ulong __nd_clock(void) {
    ulong now;
    __asm__ volatile("mov.u64 %0, %%clock64;" : "=l"(now) :: "memory");
    return now;
}
#elif __nd_IS_CPU && defined(__x86_64__)
#define __nd_CLOCK 2
__nd_inline ulong __nd_clock(void) {
    uint low, high;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) :: "memory");
    return upsample(high, low);
}
#elif __nd_IS_CPU && defined(__aarch64__)
#define __nd_CLOCK 3
__nd_inline ulong __nd_clock(void) {
    ulong now;
    __asm__ volatile("dsb ld; isb; mrs %0, cntvct_el0; isb" : "=r"(now) :: "memory");
    return now;
}
#elif defined(__opencl_c_kernel_clock_scope_sub_group)
#define __nd_CLOCK 4
#define __nd_clock() clock_read_sub_group()
#elif defined(__opencl_c_kernel_clock_scope_work_group)
#define __nd_CLOCK 4
#define __nd_clock() clock_read_work_group()
#elif defined(__opencl_c_kernel_clock_scope_device)
#define __nd_CLOCK 4
#define __nd_clock() clock_read_device()
#else
#define __nd_CLOCK 0
#define __nd_clock() 0UL
#endif

// Times a load of the first byte of what is about to be read. The address depends on the first
// reading, and the second waits for a store of the value, so that the load stays between them.
// A longer time means that the work-item was interrupted.
#define __nd_time_load(ticks, samples, load) \
    if (__nd->is_timed) { \
        __nd_ulong __nd_start = __nd_clock(), __nd_zero = __nd_start & __nd->nothing; \
        *__nd->sink = load; \
        __nd_ulong __nd_taken = __nd_clock() - __nd_start; \
        ticks += __nd_taken < 50000 ? __nd_taken : 0; \
        samples += __nd_taken < 50000; \
    }

// NVIDIA's warps run on past a barrier until they next use memory.
#define __nd_time_wait(ticks, samples, wait) ({ \
    __nd_ulong __nd_start = __nd->is_timed ? __nd_clock() : 0; \
    wait; \
    if (__nd->is_timed) { \
        *__nd->sink = *__nd->sink; \
        ticks += __nd_clock() - __nd_start; \
        samples++; \
    } \
    (void)0; \
})
