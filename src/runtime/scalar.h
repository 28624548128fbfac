/* Numbers whose type is a letter of the ABI's layout notation. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

size_t scalar_bytes(char letter);
bool scalar_is_real(char letter);
/* Exact for every type. */
long double scalar_load(char letter, const void *from);
/* *total = *total OPERATION *part, as C would do it in that type. */
void scalar_fold(char letter, int operation, void *total, const void *part);
/* The same for `count` parts that lie `stride` bytes apart. */
void scalar_fold_many(char letter, int operation, void *total, const char *parts, size_t stride,
                      size_t count);
