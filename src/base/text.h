/* Strings that grow in an arena, and quoting for C and JSON. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Start one as `struct text t = { .arena = arena }`. */
struct text {
    struct arena *arena;
    char *data;
    size_t length, capacity;
};

void text_append(struct text *text, const char *start, size_t length);
void text_add(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* Adds `separator` unless the text is empty, then `item`. */
void text_join(struct text *text, const char *separator, const char *item);
const char *text_string(const struct text *text);

/* `string` as a literal of the language, quotes included. */
const char *quote_c(struct arena *arena, const char *string);
const char *quote_json(struct arena *arena, const char *string);

/* A name from a file, with nothing in it that a terminal would act on. */
const char *printable(struct arena *arena, const char *name);

/* FNV-1a. Finds accidents, not forgeries. */
uint64_t hash_bytes(const void *data, size_t bytes);

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix);
/* Whether `word` is one of the space-separated `words`. */
bool among(const char *word, const char *words);
/* Copies of the pieces between any of the `separators`, without the empty ones. */
strings split_words(struct arena *arena, const char *text, const char *separators);
bool strings_contain(const strings *list, const char *string);
const char *base_name(const char *path);
