/* NVIDIA's run-time compiler. It needs no GPU. Thread-safe. */
#pragma once
#include "base/error.h"
#include "base/text.h"

/* The first call picks a library. This one prefers those whose code the driver can load, by the
 * driver's own number for its version: 12040 for 12.4, or 0 if it is unknown. */
bool nvrtc_load_for(int driver_version, struct error *error);
bool nvrtc_load(struct error *error);
/* Once it is loaded: 1204 for 12.4. */
int nvrtc_release(void);
/* Machine code for `architecture` (90 for compute capability 9.0), or PTX if NVRTC predates it. */
bool nvrtc_compile(const char *source, int architecture, bool fuses, struct text *binary,
                   struct error *error);
