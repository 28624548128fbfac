/* A parcel is a file's preprocessed source, carried in its object for the link to clone callees
 * from. It is found by its heading, so it can lie in an object, an archive or a partial link. */
#pragma once
#include "base/text.h"

struct parcel {
    const char *tag; /* a hash of the source and flags, which keeps its symbols apart */
    const char *name;
    strings flags;
    strings symbols; /* external functions and static variables that have an alias */
    bool waits;      /* some of its loops can be translated only at the link */
    struct text source;
};
typedef VEC(struct parcel) parcels;

const char *parcel_pack(struct arena *arena, const struct parcel *parcel);
/* Adds those in a file. Any that is damaged, or from a later release, is left out. */
void parcels_find(struct arena *arena, const char *path, parcels *found);
/* Under -flto there is no assembly to put aliases in. */
bool parcel_is_opaque(const struct parcel *parcel);
/* Whether a file has the text anywhere. With its final zero, that finds an object's symbols. */
bool file_mentions(const char *path, const char *text, size_t length);

/* The hidden symbol through which the link reaches a file's own `name`. */
const char *parcel_alias(struct arena *arena, const char *tag, const char *name);
/* What the symbols of kernels that wait for the link start with. */
#define LINKED_PREFIX "hm_rt_linked_"
/* How much of the text is a name that can have an alias. */
size_t parcel_symbol_length(const char *text);
