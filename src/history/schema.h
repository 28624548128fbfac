/* The history's tables. To change them, append a migration: the format's version is their number.
 *
 * A host or device is named by its kind and model, so machines that share a home folder share
 * what applies to them. `used` is a Unix time. */
#pragma once

#define FEATURE_COLUMNS                                                                            \
    "n_integer, n_float, n_double, n_special, n_branch, n_coalesced, n_broadcast, n_uncoalesced, " \
    "n_strided, n_scalar"
#define FEATURE_VALUES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

static const char *const migrations[] = {
    /* What a name such as cuda0 last stood for. */
    "CREATE TABLE devices (host, name, device, kind, lanes, PRIMARY KEY (host, name)) WITHOUT "
    "ROWID;"
    /* Start-up, links, rates, and the models' weights. */
    "CREATE TABLE facts (host, device, name, value, PRIMARY KEY (host, device, name)) WITHOUT "
    "ROWID;"
    "CREATE TABLE samples (kernel, device, lanes, bin, program, name, used, launches, seconds, "
    "age_s,"
    "    work, bytes, host_width, device_width, guessed, " FEATURE_COLUMNS ","
    "    PRIMARY KEY (kernel, device, lanes, bin));"
    "CREATE TABLE curves (kernel, device, lanes, samples, degree, r2, low, high, a0, a1, a2, a3,"
    "    PRIMARY KEY (kernel, device, lanes)) WITHOUT ROWID;"
    "CREATE TABLE runs (program, kernel, ordinal, octave, arguments, used,"
    "    first_work, steps, earlier_steps, touch_share, serial_s,"
    "    PRIMARY KEY (program, kernel, ordinal, octave, arguments));"
    /* A kernel's power on a GPU, for each power of two of the warps that it was allowed. */
    "CREATE TABLE draws (kernel, device, octave, warps, watts, work_per_s,"
    "    PRIMARY KEY (kernel, device, octave)) WITHOUT ROWID;",
};
