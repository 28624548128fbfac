/* Putting a file's parcel into the assembly that gcc has made of it. */
#pragma once
#include "base/parcel.h"

/* Not if the user has said so, or asks for the assembly itself. */
bool carry_is_wanted(void);
/* All of a parcel but what the assembly tells. It does not depend on where the file is built. */
struct parcel carry_prepare(struct arena *arena, const char *name, const struct text *preprocessed,
                            strings flags, bool openmp);
void carry_append(struct parcel *parcel, struct text *assembly);
