/* Reading and printing what the history knows of this machine's processors. */
#pragma once
#include "base/text.h"
#include "history/history.h"

/* The host, with what the history knows of it. */
struct processor machine_host(struct store *store);
/* A table, or a JSON array. */
void machine_describe(struct store *store, bool json, struct text *out);

/* With three digits and a unit, such as "5.61 us". */
const char *brief_seconds(struct arena *arena, double seconds);
