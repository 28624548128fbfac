/* Stands in for NVML in tests of the meter. Its one card draws COUNTER_WATTS by a counter that
 * steps every 0.1 s, or has no counter if that is unset; and READING_WATTS by its power reading. */
#include <stdlib.h>
#include <time.h>

enum { NOT_SUPPORTED = 3 };

int nvmlDeviceGetTotalEnergyConsumption(void *card, unsigned long long *millijoules)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const char *watts = getenv("COUNTER_WATTS");
    *millijoules = (now.tv_sec * 10ULL + now.tv_nsec / 100000000) * 100 * atoi(watts ?: "0");
    return card && watts ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetPowerUsage(void *card, unsigned *milliwatts)
{
    const char *watts = getenv("READING_WATTS");
    *milliwatts = 1000 * atoi(watts ?: "0");
    return card && watts ? 0 : NOT_SUPPORTED;
}

int nvmlInit_v2(void)
{
    return 0;
}

const char *nvmlErrorString(void)
{
    return "Not Supported";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 1;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **card)
{
    *card = card + index;
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **card)
{
    *card = uuid;
    return 0;
}
