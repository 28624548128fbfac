/* NVIDIA's run-time compiler. It needs no GPU. Thread-safe. */
#pragma once
#include "base/error.h"
#include "base/text.h"

bool nvrtc_load(struct error *error);
/* Machine code for `architecture` (90 for compute capability 9.0), or PTX if NVRTC predates it. */
bool nvrtc_compile(const char *source, int architecture, bool fuses, struct text *binary,
                   struct error *error);
