/* Stands in for the CUDA driver and NVRTC in tests of where launches go. It takes time as a GPU
 * does, but runs and copies nothing, so a program can tell which launches the host ran.
 *
 * Each kernel takes KERNEL_US, and THOUSAND_US for each thousand iterations. It draws
 * WARP_WATTS times the 2/3 power of its warps, which it adds to the counter in the file "joules".
 * While the file "crowded" exists, another process has a turn of TURN_US after each of ours. Ours
 * ends when the card falls idle, unless LINGERS is set. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const double START_S = 0.1, OWN_TURN_S = 2e-3, BYTES_PER_S = 50e9;
static double busy_until_s;

static double now_s(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double setting_s(const char *name)
{
    return getenv(name) ? 1e-6 * atof(getenv(name)) : 0;
}

static int take(double seconds)
{
    busy_until_s = (busy_until_s > now_s() ? busy_until_s : now_s()) + seconds;
    return 0;
}

int cuStreamSynchronize(void)
{
    while (now_s() < busy_until_s)
        continue;
    return 0;
}

/* secure_getenv sees only the real environment. */
static void show_queues(void)
{
    const char *name = "CUDA_DEVICE_MAX_CONNECTIONS";
    FILE *file = getenv("SHOW_QUEUES") ? fopen("queues", "w") : NULL;
    if (!file)
        return;
    fprintf(file, "%s %s", getenv(name) ?: "none", secure_getenv(name) ? "set" : "hidden");
    fclose(file);
}

static void draw(double warps, double seconds)
{
    static double *joules;
    if (!getenv("WARP_WATTS"))
        return;
    if (!joules)
        joules = mmap(NULL, sizeof *joules, PROT_WRITE, MAP_SHARED, open("joules", O_RDWR), 0);
    *joules += atof(getenv("WARP_WATTS")) * pow(fmin(warps, 64 * 132), 2.0 / 3) * seconds;
}

static void show_launch(long first, long count)
{
    FILE *file = getenv("SHOW_LAUNCHES") ? fopen("launches", "a") : NULL;
    if (!file)
        return;
    fprintf(file, "%ld %ld\n", first, first + count);
    fclose(file);
}

/* A function is its source. */
int cuLaunchKernel(const char *source, unsigned groups, unsigned y, unsigned z, unsigned members,
                   unsigned b, unsigned c, unsigned shared, void *stream, long **parameters)
{
    static double turn_began_s;
    double turn_s = access("crowded", F_OK) == 0 ? setting_s("TURN_US") : 0;
    double kernel_s =
        strstr(source, "hm_count0")
            ? setting_s("KERNEL_US") + 1e-3 * *parameters[1] * setting_s("THOUSAND_US")
            : 0;
    if (strstr(source, "hm_count0"))
        show_launch(*parameters[0], *parameters[1]);
    if (strstr(source, "clock64"))
        kernel_s = 4e-3;
    draw(groups * members / 32.0, kernel_s);
    if (now_s() > (getenv("LINGERS") ? turn_began_s + OWN_TURN_S : busy_until_s)) {
        take(now_s() > busy_until_s ? turn_s : 0);
        turn_began_s = busy_until_s;
    }
    return take(kernel_s * (1 + turn_s / OWN_TURN_S));
}

#define CALL(name, parameters, effect)                                                             \
    int name parameters                                                                            \
    {                                                                                              \
        effect;                                                                                    \
        return 0;                                                                                  \
    }
#define IGNORED(name) CALL(name, (void), )

CALL(cuInit, (void), show_queues(); usleep(1e6 * START_S))
CALL(cuDeviceGetCount, (int *count), *count = getenv("CARDS") ? atoi(getenv("CARDS")) : 1)
CALL(cuDeviceGet, (int *card, int number), *card = number)
CALL(cuDeviceGetUuid, (int *uuid, int card), *uuid = card)
CALL(cuDeviceGetName, (char *name, int size),
     snprintf(name, size, "%s", getenv("CARD") ?: "Stand-in"))
CALL(cuDeviceTotalMem_v2, (size_t *bytes), *bytes = 1L << 36)
CALL(cuDeviceGetAttribute, (int *value, int which), *value = which == 16 ? 132 : 9)
CALL(cuStreamCreate, (void **stream), *stream = stream)
CALL(cuMemAlloc_v2, (long *address), *address = 1L << 40)
CALL(cuMemcpyHtoDAsync_v2, (long to, long from, size_t bytes), take(bytes / BYTES_PER_S))
CALL(cuMemcpyDtoHAsync_v2, (long to, long from, size_t bytes), take(bytes / BYTES_PER_S))
CALL(cuModuleLoadData, (char **module, const char *binary), *module = strdup(binary))
CALL(cuModuleGetFunction, (char **function, char *module), *function = module)
CALL(cuFuncGetAttribute, (int *value), *value = 1024)
CALL(cuEventCreate, (double **event), *event = malloc(sizeof **event))
CALL(cuEventRecord, (double *event), take(0); *event = busy_until_s)
CALL(cuEventElapsedTime, (float *ms, double *from, double *to), *ms = 1e3 * (*to - *from))
CALL(nvrtcCreateProgram, (const char **program, const char *source), *program = source)
CALL(nvrtcGetCUBINSize, (const char *program, size_t *bytes), *bytes = strlen(program) + 1)
CALL(nvrtcGetCUBIN, (const char *program, char *binary), strcpy(binary, program))
/* clang-format off */
IGNORED(cuDriverGetVersion) IGNORED(cuGetErrorString)
IGNORED(cuDevicePrimaryCtxRetain) IGNORED(cuCtxPushCurrent_v2) IGNORED(cuCtxPopCurrent_v2)
IGNORED(cuMemFree_v2) IGNORED(cuMemHostRegister_v2) IGNORED(cuMemHostUnregister)
IGNORED(nvrtcDestroyProgram) IGNORED(nvrtcCompileProgram) IGNORED(nvrtcGetProgramLogSize)
IGNORED(nvrtcGetProgramLog) IGNORED(nvrtcGetPTXSize) IGNORED(nvrtcGetPTX)
IGNORED(nvrtcGetNumSupportedArchs) IGNORED(nvrtcGetSupportedArchs) IGNORED(cuMemsetD8Async)
IGNORED(nvrtcVersion) IGNORED(cuStreamWaitEvent)
