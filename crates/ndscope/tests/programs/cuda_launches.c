// Launches the kernels that its arguments name against mock_counters.c, and prints how many ran.
// Other steps: `load:FILE` for a cubin, `begin` and `end` around a graph's capture, `graph`,
// `crash`, `hang`, and `rival` for a thread that pins memory and then launches, uncounted in the sum.
#include <cupti.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern _Atomic int mock_memory;
void mock_announce(int id, int site, const void *parameters, const char *symbol);
void mock_load(const char *cubin, size_t bytes);

static void call(int id) {
    mock_announce(id, CUPTI_API_ENTER, NULL, NULL);
    mock_announce(id, CUPTI_API_EXIT, NULL, NULL);
}

static _Atomic int rivals, is_over;

static void *rival(void *nothing) {
    call(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc);
    for (; !is_over; rivals++) cuLaunchKernel((CUfunction) "chasing", 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    return nothing;
}

int main(int count, char **words) {
    static char cubin[1 << 20];
    pthread_t thread = 0;
    cuInit(0);
    for (int at = 1; at < count; at++) {
        char *word = words[at];
        if (!strncmp(word, "load:", 5)) mock_load(cubin, fread(cubin, 1, sizeof cubin, fopen(word + 5, "r")));
        else if (!strcmp(word, "begin")) call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
        else if (!strcmp(word, "end")) call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
        else if (!strcmp(word, "graph")) call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
        else if (!strcmp(word, "crash")) raise(SIGSEGV);
        else if (!strcmp(word, "hang")) pause();
        else if (!strcmp(word, "rival")) for (pthread_create(&thread, NULL, rival, NULL); !rivals;) usleep(100);
        else cuLaunchKernel((CUfunction)word, 4096, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);
    }
    is_over = 1;
    if (thread) pthread_join(thread, NULL);
    printf("%d ran\n", mock_memory - rivals);
}
