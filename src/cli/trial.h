/* Running the user's program for `hetmap tune`, quietly and against the clock. */
#pragma once
#include "plan/profile.h"

struct trial {
    const char *device;
    const char *input;  /* a file for its standard input */
    const char *record; /* a file to record into, or NULL */
    double limit_s;     /* for a recorded run; 0 for none */

    double seconds;
    double leaving_s; /* after the record was written: the system taking back memory and drivers */
    bool cut_off;
};

/* False, with the reason, if the program failed. */
bool trial_run(struct arena *arena, strings command, struct trial *trial, struct error *error);
