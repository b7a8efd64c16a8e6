// Annotates OpenCL launches with each form of NVTX's ranges, and is killed with one of them open.
// With an argument it only annotates.
#include "common.h"

#include <nvtx3/nvToolsExt.h>
#include <signal.h>

static nvtxEventAttributes_t named(int type, nvtxMessageValue_t message) {
  return (nvtxEventAttributes_t){
      .version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = type, .message = message};
}

int main(int argc, char **argv) {
  (void)argv;
  say("%d", nvtxRangePushA("outer"));
  if (argc > 1) return say("%d", nvtxRangePop()), 0;
  Bench bench = open_bench(0);

  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxMessageValue_t registered = {.registered = nvtxDomainRegisterStringA(domain, "registered")};
  nvtxEventAttributes_t event = named(NVTX_MESSAGE_TYPE_REGISTERED, registered);
  nvtxRangePushW(L"w\u00efde");
  launch_and_finish(&bench, 1);
  nvtxDomainRangePushEx(domain, &event);
  launch_and_finish(&bench, 2);
  // The default domain's range ends under the other's.
  nvtxRangePop();
  launch_and_finish(&bench, 4);
  nvtxDomainRangePop(domain);
  nvtxDomainRangePop(domain);

  nvtxRangeId_t started = nvtxRangeStartA("started\x1b[2J");
  nvtxRangePushA("outer");
  launch_and_finish(&bench, 8);
  nvtxRangePop();
  nvtxRangeEnd(started);
  event = named(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = "mark"});
  nvtxMarkEx(&event);
  nvtxMarkA("mark");
  nvtxMarkA(NULL);
  raise(SIGKILL);
}
