// The common part of NVML, answered from the HIP runtime, so that nothing more need be linked. What
// only a sensor knows returns NVML_ERROR_NOT_SUPPORTED, as it does on NVIDIA GPUs without one.
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdio.h>

#define NVML_DEVICE_NAME_BUFFER_SIZE 64
#define NVML_DEVICE_NAME_V2_BUFFER_SIZE 96
#define NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE 32
#define NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE 80

typedef enum nvmlReturn_enum {
  NVML_SUCCESS = 0,
  NVML_ERROR_UNINITIALIZED = 1,
  NVML_ERROR_INVALID_ARGUMENT = 2,
  NVML_ERROR_NOT_SUPPORTED = 3,
  NVML_ERROR_NO_PERMISSION = 4,
  NVML_ERROR_NOT_FOUND = 6,
  NVML_ERROR_INSUFFICIENT_SIZE = 7,
  NVML_ERROR_DRIVER_NOT_LOADED = 9,
  NVML_ERROR_UNKNOWN = 999
} nvmlReturn_t;
typedef enum { NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM, NVML_CLOCK_MEM } nvmlClockType_t;
typedef enum { NVML_TEMPERATURE_GPU } nvmlTemperatureSensors_t;

// The device's number, plus one so that no handle is null.
typedef struct nvmlDevice_st *nvmlDevice_t;

typedef struct {
  unsigned long long total, free, used;
} nvmlMemory_t;
typedef struct {
  unsigned gpu, memory;
} nvmlUtilization_t;
typedef struct {
  unsigned domain, bus, device;
  char busId[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
} nvmlPciInfo_t;

static inline int waveport_nvml_number(nvmlDevice_t device) { return (int)(intptr_t)device - 1; }

// A failure is NVML's to report, and must not be left as the runtime's last error.
static inline nvmlReturn_t waveport_nvml_status(hipError_t status) {
  if (status == hipSuccess) return NVML_SUCCESS;
  (void)hipGetLastError();
  return status == hipErrorNoDevice ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_ERROR_INVALID_ARGUMENT;
}

static inline const char *nvmlErrorString(nvmlReturn_t status) {
  switch (status) {
  case NVML_SUCCESS: return "Success";
  case NVML_ERROR_INVALID_ARGUMENT: return "Invalid Argument";
  case NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
  case NVML_ERROR_DRIVER_NOT_LOADED: return "Driver Not Loaded";
  default: return "Unknown Error";
  }
}

static inline nvmlReturn_t nvmlInit(void) { return waveport_nvml_status(hipInit(0)); }
static inline nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }

static inline nvmlReturn_t nvmlDeviceGetCount(unsigned *count) {
  return waveport_nvml_status(hipGetDeviceCount((int *)count));
}

static inline nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) {
  hipDevice_t found;
  *device = (nvmlDevice_t)((intptr_t)index + 1); // NOLINT(performance-no-int-to-ptr)
  return waveport_nvml_status(hipDeviceGet(&found, (int)index));
}

static inline nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *bus, nvmlDevice_t *device) {
  int index = 0;
  const nvmlReturn_t status = waveport_nvml_status(hipDeviceGetByPCIBusId(&index, bus));
  return status == NVML_SUCCESS ? nvmlDeviceGetHandleByIndex(index, device) : status;
}

static inline nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) {
  *index = waveport_nvml_number(device);
  return device ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

static inline nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) {
  return waveport_nvml_status(hipDeviceGetName(name, (int)size, waveport_nvml_number(device)));
}

static inline nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *pci) {
  hipDeviceProp_t found;
  const hipError_t status = hipGetDeviceProperties(&found, waveport_nvml_number(device));
  if (status != hipSuccess) return waveport_nvml_status(status);
  pci->domain = found.pciDomainID, pci->bus = found.pciBusID, pci->device = found.pciDeviceID;
  snprintf(pci->busId, sizeof pci->busId, "%08X:%02X:%02X.0", pci->domain, pci->bus, pci->device);
  return NVML_SUCCESS;
}

static inline nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
  int current = 0;
  size_t available = 0, total = 0;
  hipError_t status = hipGetDevice(&current);
  if (status == hipSuccess) status = hipSetDevice(waveport_nvml_number(device));
  if (status == hipSuccess) status = hipMemGetInfo(&available, &total);
  (void)hipSetDevice(current);
  memory->total = total, memory->free = available, memory->used = total - available;
  return waveport_nvml_status(status);
}

static inline nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t clock,
                                                     unsigned *megahertz) {
  int kilohertz = 0;
  const hipError_t status = hipDeviceGetAttribute(
      &kilohertz,
      clock == NVML_CLOCK_MEM ? hipDeviceAttributeMemoryClockRate : hipDeviceAttributeClockRate,
      waveport_nvml_number(device));
  *megahertz = kilohertz / 1000;
  return waveport_nvml_status(status);
}

static inline nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
  snprintf(version, size, "%d.%d", HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
  return NVML_SUCCESS;
}

#define WAVEPORT_SENSOR(name, ...)                                                                 \
  static inline nvmlReturn_t name(nvmlDevice_t device __attribute__((unused)), __VA_ARGS__) {      \
    return NVML_ERROR_NOT_SUPPORTED;                                                               \
  }
#define WAVEPORT_UNSET(type) type *value __attribute__((unused))
WAVEPORT_SENSOR(nvmlDeviceGetPowerUsage, WAVEPORT_UNSET(unsigned))
WAVEPORT_SENSOR(nvmlDeviceGetPowerManagementLimit, WAVEPORT_UNSET(unsigned))
WAVEPORT_SENSOR(nvmlDeviceGetTotalEnergyConsumption, WAVEPORT_UNSET(unsigned long long))
WAVEPORT_SENSOR(nvmlDeviceGetFanSpeed, WAVEPORT_UNSET(unsigned))
WAVEPORT_SENSOR(nvmlDeviceGetUtilizationRates, WAVEPORT_UNSET(nvmlUtilization_t))
WAVEPORT_SENSOR(nvmlDeviceGetTemperature, nvmlTemperatureSensors_t sensor __attribute__((unused)),
                WAVEPORT_UNSET(unsigned))
#undef WAVEPORT_UNSET
#undef WAVEPORT_SENSOR

#define nvmlDeviceGetClockInfo nvmlDeviceGetMaxClockInfo
#define nvmlInit_v2 nvmlInit
#define nvmlDeviceGetCount_v2 nvmlDeviceGetCount
#define nvmlDeviceGetHandleByIndex_v2 nvmlDeviceGetHandleByIndex
#define nvmlDeviceGetHandleByPciBusId_v2 nvmlDeviceGetHandleByPciBusId
#define nvmlDeviceGetPciInfo_v3 nvmlDeviceGetPciInfo
