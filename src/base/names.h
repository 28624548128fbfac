/* Numbering distinct strings in the order that they are added. */
#pragma once
#include "base/text.h"

/* Zeroed, it is empty. */
struct names {
    strings list;
    int *slots; /* an index plus one, by hash */
    size_t slot_count;
};

/* -1 if it is absent. */
int names_find(const struct names *names, const char *name);
/* Its number, old or new. Keeps a copy. */
int names_add(struct arena *arena, struct names *names, const char *name);
