/* A record's events, kept in a temporary file until exit, so that memory stays bounded. */
#pragma once
#include "plan/profile.h"
#include "runtime/loop.h"

enum { MOST_OBJECTS = 4096, MOST_CUTS = 31 };

/* A block, or a succession of them of one size. Each stretch between cuts becomes a buffer. */
struct recorded_object {
    char *name;
    size_t bytes;
    bool live;
    bool blank; /* nothing has used it yet */
    int cut_count;
    size_t cuts[MOST_CUTS]; /* in order */
};

struct stretch {
    int object;
    bool reads, writes;
    size_t start, end;
};

struct event {
    const char *kernel;
    int place, stretch_count;
    double seconds, work, ahead; /* as in a profile */
};

/* Numbered from 1; 0 is no object. */
extern struct recorded_object recorded_objects[MOST_OBJECTS];

/* These need the lock. A failure is reported by journal_save. */
void journal_open(const char *path);
void journal_add(struct event event, const struct stretch *stretches);
bool journal_save(const char *path, bool partial, struct error *error);

/* For journal_save. This sets each place's device in the profile. */
void journal_declare_machine(struct profile *profile, int devices[MOST_PLACES]);
/* Nobody needs more digits of a measurement, and long profiles are the shorter for it. */
double journal_round(double value);
