/* The program that the benchmark watches. It times its own loop and prints one JSON line.
 *
 *   workload PLATFORM describe              names the platform and device (not JSON)
 *   workload PLATFORM start                 makes a context and a queue, and ends
 *   workload PLATFORM stamps COUNT          two time-stamp reads, no OpenCL
 *   workload PLATFORM set-arg COUNT THREADS clSetKernelArg, COUNT times a thread
 *   workload PLATFORM query COUNT THREADS   clGetKernelInfo, COUNT times a thread
 *   workload PLATFORM launch COUNT          an empty kernel, in batches
 *   workload PLATFORM launch-event COUNT    the same, taking and reading an event for each
 *   workload PLATFORM launch-some COUNT     the same, for one launch in 16
 *
 * PLATFORM is part of a platform's name. The first GPU of those that match is used, or else
 * their first device. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 1000, MAX_THREADS = 16, MAX_PLATFORMS = 32, NAME_SIZE = 256 };

static const char *source = "__kernel void empty(void) {}\n"
                            "__kernel void takes_value(uint value) {}\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;

#define CHECK(status) check(status, __LINE__)

static void check(cl_int status, int line) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "workload.c:%d: OpenCL error %d\n", line, status);
        exit(1);
    }
}

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "workload: %s\n", message);
    exit(1);
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Building a kernel peaks far above the loop, and would hide what a recorder adds to it.
 * Where the kernel refuses the reset, the peak covers the whole run. */
static void reset_peak_memory(void) {
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (file) {
        fputs("5", file);
        fclose(file);
    }
}

static long peak_memory_bytes(void) {
    FILE *file = fopen("/proc/self/status", "r");
    if (!file)
        fail("cannot read /proc/self/status");
    char line[256];
    long kibibytes = 0;
    while (fgets(line, sizeof line, file) && sscanf(line, "VmHWM: %ld", &kibibytes) != 1) {
    }
    fclose(file);
    return kibibytes * 1024;
}

/* `operations` is what a complete trace must hold: all threads, and the warm-up. */
static void report(double ns_each, long operations) {
    printf("{\"ns_each\": %.3f, \"operations\": %ld, \"peak_memory_bytes\": %ld}\n", ns_each,
           operations, peak_memory_bytes());
}

static bool find_device(const char *wanted, cl_device_type type) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        char name[NAME_SIZE];
        platform = platforms[i];
        CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strcasestr(name, wanted) &&
            clGetDeviceIDs(platform, type, 1, &device, NULL) == CL_SUCCESS)
            return true;
    }
    return false;
}

static void describe(void) {
    char platform_name[NAME_SIZE], device_name[NAME_SIZE], driver[NAME_SIZE];
    cl_device_type type;
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, NAME_SIZE, platform_name, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, NAME_SIZE, device_name, NULL));
    CHECK(clGetDeviceInfo(device, CL_DRIVER_VERSION, NAME_SIZE, driver, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    printf("%s\n%s\n%s\n%s\n", platform_name, device_name, driver,
           type & CL_DEVICE_TYPE_GPU ? "GPU" : "other");
}

static cl_command_queue create_queue(cl_command_queue_properties properties) {
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, &status);
    CHECK(status);
    return queue;
}

static cl_program build_program(void) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    return program;
}

static cl_kernel create_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

/* The cheapest clock that the processor has. */
static inline uint64_t stamp(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return (uint64_t)now_ns();
#endif
}

static void time_stamps(long count) {
    volatile uint64_t sink;
    double start = now_ns();
    for (long i = 0; i < count; i++) {
        sink = stamp();
        sink = stamp();
    }
    (void)sink;
    report((now_ns() - start) / count, count);
}

/* Each thread has its own kernel, so that any contention is the recorder's. */
struct caller {
    pthread_t thread;
    pthread_barrier_t *start_line;
    cl_kernel kernel;
    bool query;
    long count;
    double start_ns, end_ns;
};

static void *make_calls(void *argument) {
    struct caller *caller = argument;
    pthread_barrier_wait(caller->start_line);
    caller->start_ns = now_ns();
    for (long i = 0; i < caller->count; i++) {
        /* Scattered over all 32 bits, so that no encoding finds them easy. */
        cl_uint value = (cl_uint)i * 2654435761u;
        if (caller->query)
            CHECK(clGetKernelInfo(caller->kernel, CL_KERNEL_NUM_ARGS, sizeof value, &value, NULL));
        else
            CHECK(clSetKernelArg(caller->kernel, 0, sizeof value, &value));
    }
    caller->end_ns = now_ns();
    return NULL;
}

static void time_calls(bool query, long count, int threads) {
    cl_program program = build_program();
    struct caller callers[MAX_THREADS];
    pthread_barrier_t start_line;
    pthread_barrier_init(&start_line, NULL, threads);
    for (int i = 0; i < threads; i++)
        callers[i] = (struct caller){.start_line = &start_line,
                                     .kernel = create_kernel(program, "takes_value"),
                                     .query = query,
                                     .count = count};
    reset_peak_memory();
    for (int i = 0; i < threads; i++)
        if (pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]))
            fail("cannot start a thread");

    /* First start to last end: threads that merely took turns must not look fast. */
    double start = 0, end = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(callers[i].thread, NULL);
        if (i == 0 || callers[i].start_ns < start)
            start = callers[i].start_ns;
        if (callers[i].end_ns > end)
            end = callers[i].end_ns;
    }
    report((end - start) / count, count * threads);

    for (int i = 0; i < threads; i++)
        CHECK(clReleaseKernel(callers[i].kernel));
    CHECK(clReleaseProgram(program));
}

static void read_and_release(cl_event event) {
    static const cl_profiling_info stamps[] = {
        CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT, CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END};
    for (size_t i = 0; i < sizeof stamps / sizeof *stamps; i++) {
        cl_ulong time;
        CHECK(clGetEventProfilingInfo(event, stamps[i], sizeof time, &time, NULL));
    }
    CHECK(clReleaseEvent(event));
}

/* One launch in `event_every` takes an event; none does if that is 0. */
static void launch_batch(cl_command_queue queue, cl_kernel kernel, int event_every) {
    static cl_event events[BATCH];
    const size_t one = 1;
    for (int i = 0; i < BATCH; i++)
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL,
                                     event_every && i % event_every == 0 ? &events[i] : NULL));
    CHECK(clFinish(queue));
    if (event_every)
        for (int i = 0; i < BATCH; i += event_every)
            read_and_release(events[i]);
}

static void time_launches(int event_every, long count) {
    cl_command_queue queue = create_queue(event_every ? CL_QUEUE_PROFILING_ENABLE : 0);
    cl_program program = build_program();
    cl_kernel kernel = create_kernel(program, "empty");
    long batches = (count + BATCH - 1) / BATCH;

    /* Drivers finish compiling at the first launch. */
    launch_batch(queue, kernel, event_every);
    reset_peak_memory();
    double start = now_ns();
    for (long i = 0; i < batches; i++)
        launch_batch(queue, kernel, event_every);
    report((now_ns() - start) / (batches * BATCH), (batches + 1) * BATCH);

    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
}

static void run_in_context(const char *mode, long count, int threads) {
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    if (!strcmp(mode, "start")) {
        CHECK(clReleaseCommandQueue(create_queue(0)));
        report(0, 1);
    } else if (!strcmp(mode, "set-arg") || !strcmp(mode, "query")) {
        time_calls(!strcmp(mode, "query"), count, threads);
    } else if (!strcmp(mode, "launch")) {
        time_launches(0, count);
    } else if (!strcmp(mode, "launch-event")) {
        time_launches(1, count);
    } else if (!strcmp(mode, "launch-some")) {
        time_launches(16, count);
    } else {
        fail("unknown mode");
    }
    CHECK(clReleaseContext(context));
}

int main(int argc, char **argv) {
    long count = argc > 3 ? atol(argv[3]) : 1;
    int threads = argc > 4 ? atoi(argv[4]) : 1;
    if (argc < 3 || count < 1 || threads < 1 || threads > MAX_THREADS)
        fail("usage: workload PLATFORM MODE [COUNT [THREADS]]");
    const char *wanted = argv[1], *mode = argv[2];

    if (!strcmp(mode, "stamps"))
        time_stamps(count);
    else if (!find_device(wanted, CL_DEVICE_TYPE_GPU) && !find_device(wanted, CL_DEVICE_TYPE_ALL))
        fail("no platform of that name has a device");
    else if (!strcmp(mode, "describe"))
        describe();
    else
        run_in_context(mode, count, threads);
    return 0;
}
