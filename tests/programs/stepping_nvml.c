/* Stands in for NVML in tests of the meter. Its one card draws COUNTER_WATTS by a counter that
 * steps every 0.1 s, or has no counter if that is unset; and READING_WATTS by its power reading.
 * The counter also has what the stand-in for CUDA has put in the file "joules". Opening it removes
 * any file "unopened". The LATE_STEPth step that is watched for is seen late. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 3, LATE_US = 45000 };

int nvmlDeviceGetTotalEnergyConsumption(void *card, unsigned long long *millijoules)
{
    static unsigned long long seen, last;
    static int watched;
    static double joules;
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    const char *watts = getenv("COUNTER_WATTS");
    unsigned long long step = now.tv_sec * 10ULL + now.tv_nsec / 100000000;
    if (step == last + 1 && ++watched == atoi(getenv("LATE_STEP") ?: "0"))
        usleep(LATE_US);
    last = step;
    FILE *file = step != seen ? fopen("joules", "r") : NULL;
    if (file) {
        seen = fread(&joules, sizeof joules, 1, file) ? step : seen;
        fclose(file);
    }
    *millijoules = step * 100 * atoi(watts ?: "0") + (unsigned long long)(1e3 * joules);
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
    remove("unopened");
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
