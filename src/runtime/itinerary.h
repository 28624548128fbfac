/* Following a plan: the one that the settings name, or else the one that `hetmap tune` kept. */
#pragma once
#include "runtime/loop.h"

enum { UNPLANNED = -1 };

/* At start, before the places are configured: it adds the plan's devices to the settings. */
void itinerary_load(struct arena *arena);
/* Finds a new loop's route, and starts what it needs. Needs the lock. */
void itinerary_attach(struct loop *loop);
/* The place for the loop's next launch, or UNPLANNED. Needs no lock. */
int itinerary_next(struct loop *loop, double work);

/* Stands for this executable, as it is now, with these arguments. */
const char *program_identity(struct arena *arena);
