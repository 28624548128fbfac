/* Compiled kernels on disk. A cache that is missing, full or damaged only costs a compilation. */
#pragma once
#include "base/text.h"

/* `key` is everything that the binary depends on, source included. */
bool cache_load(const char *key, struct text *binary);
void cache_store(const char *key, const struct text *binary);
