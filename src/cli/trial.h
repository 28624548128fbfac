/* Running the user's program for `tune` and `fit`, quietly and against the clock. */
#pragma once
#include "plan/profile.h"

struct trial {
    const char *device;
    const char *input;   /* a file for its standard input */
    const char *output;  /* a file for its standard output, or NULL */
    const char *record;  /* a file to record into, or NULL */
    double limit_s;      /* for a recorded run; 0 for none */
    double kill_after_s; /* for any other run; 0 for never */

    double seconds;
    double leaving_s; /* after the record was written: the system taking back memory and drivers */
    bool cut_off;
};

/* Completes the devices that the user named: with none, every GPU, or without one whatever there
 * is. The host comes last, as on a machine with a GPU it is the likeliest to be cut off. */
bool trial_choose_devices(struct arena *arena, strings *devices, struct error *error);
/* Makes children run on this device, without the user's own plan, record, summary or checks. */
void trial_force(const char *device);
/* A file from which every run can read the same standard input, or NULL after a failure. */
const char *trial_input(struct arena *arena, struct error *error);
/* False, with the reason, if the program failed. */
bool trial_run(struct arena *arena, strings command, struct trial *trial, struct error *error);
