/* Adds up the time that a program's kernels take on the GPU, whoever wrote them. The driver loads
 * this library if CUDA_INJECTION64_PATH names it. At exit it prints a line to standard error for
 * each kernel and grid: seconds, launches, and what they were. */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

#include <map>
#include <string>

struct Total {
    double seconds;
    long launches;
};

/* Never destroyed, as the last records come during exit. */
static auto &totals = *new std::map<std::string, Total>;

static void CUPTIAPI provide(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *bytes = 4 << 20;
    *buffer = (uint8_t *)malloc(*bytes);
    *most_records = 0;
}

static void CUPTIAPI take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t bytes)
{
    for (CUpti_Activity *record = NULL;
         cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS;) {
        auto *kernel = (CUpti_ActivityKernel9 *)record;
        char label[200];
        snprintf(label, sizeof label, "%.80s, %dx%dx%d groups of %dx%dx%d, %d registers",
                 kernel->name, kernel->gridX, kernel->gridY, kernel->gridZ, kernel->blockX,
                 kernel->blockY, kernel->blockZ, kernel->registersPerThread);
        totals[label].seconds += 1e-9 * (kernel->end - kernel->start);
        totals[label].launches++;
    }
    free(buffer);
}

/* A program's CUDA runtime shuts down before destructors run, and hetmap drops exit handlers that
 * drivers register. So this is both. */
__attribute__((destructor)) static void report()
{
    static bool done;
    if (done)
        return;
    done = true;
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    for (auto &[label, total] : totals)
        fprintf(stderr, "kernel-time %.6f %ld %s\n", total.seconds, total.launches, label.c_str());
}

extern "C" int InitializeInjection()
{
    return cuptiActivityRegisterCallbacks(provide, take) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS &&
           atexit(report) == 0;
}
