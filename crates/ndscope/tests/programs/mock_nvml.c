// A libnvidia-ml.so.1 with two GPUs of one name, built with NVIDIA's header. It has getters only.
// The first GPU idles. The second is the device of mock_cuda.c and mock_driver.c, and is busy.
// MOCK_NVML lists its quirks; see the uses of `has`.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int has(const char *quirk) { return getenv("MOCK_NVML") && strstr(getenv("MOCK_NVML"), quirk); }

static int number(nvmlDevice_t device) { return (int)(size_t)device - 1; }

static unsigned milliwatts(nvmlDevice_t device) { return number(device) ? 300000 : 50000; }

nvmlReturn_t nvmlInit_v2(void) {
  if (getenv("CUDA_INJECTION64_PATH") || getenv("NDSCOPE_SESSION")) abort();
  while (has("hangs-at-start")) pause();
  if (has("no-driver")) return NVML_ERROR_DRIVER_NOT_LOADED;
  return has("mismatch") ? NVML_ERROR_LIB_RM_VERSION_MISMATCH : NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t error) { return error == NVML_ERROR_GPU_IS_LOST ? "GPU is lost" : "?"; }

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { return *count = 2, NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
  return *device = (nvmlDevice_t)(size_t)(index + 1), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned room) {
  (void)device;
  return snprintf(name, room, has("odd-name") ? "</script><b>\x1b[2J" : "Mock device"), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned room) {
  return snprintf(uuid, room, "GPU-12340000-0000-0000-0000-%012d", number(device)), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci) {
  return *pci = (nvmlPciInfo_t){.bus = 0x10 + number(device), .pciDeviceId = 7}, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
  return (void)device, *mhz = type == NVML_CLOCK_SM ? 2000 : 1, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
  static _Thread_local int calls;
  if (number(device) && ++calls > 20) {
    if (has("crashes-later")) raise(SIGABRT);
    if (has("lost-later")) return NVML_ERROR_GPU_IS_LOST;
    while (has("hangs-later")) pause();
  }
  *mhz = type == NVML_CLOCK_MEM ? 3200 : type != NVML_CLOCK_SM ? 1 : has("capped") ? 1500 : 2000;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long *reasons) {
  *reasons = !number(device) ? nvmlClocksEventReasonGpuIdle
             : has("capped") ? nvmlClocksEventReasonSwPowerCap
             : has("hot")    ? nvmlClocksThrottleReasonHwSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown
                             : nvmlClocksEventReasonNone;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor, unsigned *celsius) {
  if (has("no-temperature") || sensor != NVML_TEMPERATURE_GPU) return NVML_ERROR_NOT_SUPPORTED;
  return *celsius = 30 + 31 * number(device), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
  return (void)device, *memory = (nvmlMemory_t){.total = 8 << 20, .free = 5 << 20, .used = 3 << 20}, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
  return *rates = (nvmlUtilization_t){.gpu = 70 * number(device), .memory = 10 * number(device)}, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power) {
  return *power = milliwatts(device), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *values) {
  for (nvmlFieldValue_t *it = values; it < values + count; it++) {
    int is_known = it->fieldId == NVML_FI_DEV_POWER_INSTANT && !has("no-instant");
    it->nvmlReturn = is_known ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
    it->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    it->value.ullVal = -1, it->value.uiVal = milliwatts(device);
  }
  return NVML_SUCCESS;
}

// As the real counter does, it moves in steps.
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *millijoules) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *millijoules = (now.tv_sec * 100 + now.tv_nsec / 10000000) * (milliwatts(device) / 100);
  return has("no-energy") ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

typedef struct {
  int gpu, turn;
} Sample;

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *support) {
  (void)device, support->isSupportedDevice = !has("no-gpm");
  return support->version == NVML_GPM_SUPPORT_VERSION ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample) { return *sample = calloc(1, sizeof(Sample)), NVML_SUCCESS; }

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t sample) {
  static _Thread_local int turn;
  *(Sample *)sample = (Sample){number(device), ++turn};
  return has("gpm-denied") ? NVML_ERROR_NO_PERMISSION : has("gpm-in-use") ? NVML_ERROR_IN_USE : NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *question) {
  static const double VALUES[NVML_GPM_METRIC_MAX] = {
      [NVML_GPM_METRIC_SM_UTIL] = 90,         [NVML_GPM_METRIC_SM_OCCUPANCY] = 45,
      [NVML_GPM_METRIC_DRAM_BW_UTIL] = 20,    [NVML_GPM_METRIC_PCIE_RX_PER_SEC] = 1000,
      [NVML_GPM_METRIC_PCIE_TX_PER_SEC] = 10,
  };
  Sample *older = (Sample *)question->sample1, *newer = (Sample *)question->sample2;
  if (question->version != NVML_GPM_METRICS_GET_VERSION || older->turn + 1 != newer->turn)
    return NVML_ERROR_INVALID_ARGUMENT;
  for (nvmlGpmMetric_t *it = question->metrics; it < question->metrics + question->numMetrics; it++) {
    it->nvmlReturn = it->metricId == NVML_GPM_METRIC_ANY_TENSOR_UTIL ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
    it->value = VALUES[it->metricId] * newer->gpu;
    memset(&it->metricInfo, 0xff, sizeof it->metricInfo);
  }
  return NVML_SUCCESS;
}
