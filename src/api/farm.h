/* What the files behind hetmap.h's farm share. */
#pragma once
#include "api/api.h"
#include "sim/farm.h"

struct hm_farm {
    hm_section *sections[SECTIONS], *abandon;
    void *context;
    size_t items;
    bool on_devices, characterised;
    struct farm_model model;
};

/* One run, over the workset's first items. */
struct shift {
    const struct hm_farm *farm;
    struct configuration configuration;
    size_t items;
    double *spent_s; /* if not NULL, gets the time in each section, summed over its calls */
};
/* Returns as hm_farm_run does. The configuration must be valid. */
int shift_run(const struct shift *shift);

/* The processors that this process may use: one of each core, and then the cores' others. */
int cores_in_order(const int **ordered, int *whole_cores);
