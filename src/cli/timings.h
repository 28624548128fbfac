/* The timings of several devices, and their CSV files. */
#pragma once
#include "model/curve.h"

/* Reads either layout. Each device in the result has been timed at two sizes or more. */
bool timings_read(struct arena *arena, const char *path, timing_set *set, struct error *error);
/* Writes a row for each timing. The names are hetmap's own, which need no quotes. */
bool timings_save(const timing_set *set, const char *path, struct error *error);
