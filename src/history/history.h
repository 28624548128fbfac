/* What earlier runs and calibration have found out, as rows of the store. A row that makes no
 * sense is passed over. */
#pragma once
#include "device/device.h"
#include "history/store.h"
#include "model/classifier.h"
#include "model/cpu_power.h"
#include "model/estimate.h"
#include "model/gpu_laws.h"
#include "model/outlook.h"

enum direction { UP, DOWN, DIRECTIONS }; /* to and from a device */

/* The host or a device. */
struct processor {
    char key[160]; /* its kind and model; empty while that is not known */
    char name[24];
    int lanes;
    struct predictor predictor;
    bool trained; /* the predictor is not the default */

    struct cpu_power cpu_power;   /* of the host */
    struct card_power card_power; /* of a GPU; zero for a device that is the host's cores */
    bool metered;                 /* that is not the default */

    /* Of a device beside this host. */
    struct classifier classifier;
    double open_s, close_s;           /* starting it, and what it adds to the process's exit */
    struct link links[DIRECTIONS][2]; /* from pageable and from pinned memory */
};
typedef VEC(struct processor) processors;

/* With the defaults. Without `device`, it is a middling GPU. */
struct processor processor_new(const struct device *device);

/* Each of the host's devices that has been used, largest first. */
processors history_devices(struct store *store, const char *host);
/* The one that device_find would give for `request`, or NULL. */
const struct processor *processor_find(processors devices, const char *request);
/* Replaces the defaults with what is known. */
void history_read_facts(struct store *store, const char *host, struct processor *processor);
/* NaN if there is none. */
double history_fact(struct store *store, const char *host, const char *device, const char *name);
void history_write_fact(struct store *store, const char *host, const char *device, const char *name,
                        double value);
/* Its name, start-up and links. */
void history_write_device(struct store *store, const char *host, const struct processor *device);
void history_write_power(struct store *store, const char *host, const struct processor *processor);
/* `count` is that of the samples that they were trained on, and becomes this fact. */
#define TRAINED_ON "trained on"
void history_write_models(struct store *store, const char *host, const struct processor *processor,
                          int count);

/* The program whose generated kernels `hetmap calibrate` times. */
#define EXERCISE_NAME "hetmap-exercise"

/* Where a loop is. */
struct origin {
    const char *program, *name;
    uint64_t kernel;
    int ordinal; /* among the program's loops with this kernel */
};

/* Without stale samples. */
struct experience history_experience(struct store *store, uint64_t kernel, const char *device,
                                     int lanes);
/* The latest `most` of all kernels, but for lone launches; only those of `program` unless that is
 * NULL. */
samples history_samples(struct store *store, const char *device, const char *program, int most);
void history_write_sample(struct store *store, const struct origin *origin, const char *device,
                          const struct sample *sample);
void history_write_draw(struct store *store, const struct origin *origin, const char *device,
                        struct power_sample draw);
/* After an automatic run has kept the kernel on the host for `seconds`. */
void history_age(struct store *store, uint64_t kernel, double seconds);
enum { HISTORY_MOST_DEGREE = 3 };
void history_write_curve(struct store *store, uint64_t kernel, const char *device,
                         const struct experience *experience);

/* The latest few. */
courses history_courses(struct store *store, const struct origin *origin);
/* Keeps the steps of the run that it replaces as the earlier ones. */
void history_write_course(struct store *store, const struct origin *origin, struct course course);

/* Drops a program's samples and courses. False if it had none. */
bool history_forget(struct store *store, const char *program);
/* Drops the oldest samples and courses while the store is larger than this. */
enum { HISTORY_MOST_BYTES = 4 << 20 };
void history_trim(struct store *store);
