/* Predicting times: a coarse model of a processor or link, scaled by what has been measured. */
#pragma once
#include <stdbool.h>

struct processor {
    double launch_s;    /* for any launch, however small */
    double operation_s; /* for one simple operation in one thread */
    double lanes;       /* threads that make progress at once */
};

struct processor processor_host(int threads);
/* `units` are a GPU's multiprocessors, or the cores of an OpenCL device that is a CPU. */
struct processor processor_device(int units, bool is_cpu);

/* A launch of `work` simple operations, which divide among at most `width` threads. */
struct demand {
    double work, width;
};

/* The latest ratios of measured to modelled time. Zeroed, it has none. */
enum { CORRECTION_SAMPLES = 5 };
struct correction {
    double ratios[CORRECTION_SAMPLES];
    long count;
};

/* The lower median, as noise only ever adds time; `otherwise` if there are no samples. */
double correction_factor(const struct correction *correction, double otherwise);

double processor_seconds(const struct processor *processor, struct demand demand, double factor);
void processor_observe(const struct processor *processor, struct demand demand, double measured_s,
                       struct correction *correction);

struct link {
    double latency_s, bytes_per_s;
    struct correction correction;
};

struct link link_default(void);
double link_seconds(const struct link *link, double bytes);
void link_observe(struct link *link, double bytes, double measured_s);
