/* The C that gcc gets: a file with stubs at its loops, and the kernels that the link adds. */
#pragma once
#include "compiler/verdict.h"

/* Records the edits that make the source use the runtime. False if none is needed. */
bool unit_rewrite(struct unit *unit, verdicts judged);
/* A file of its own with the kernels of the loops that wait for the link. */
void linked_write(struct program *program, struct text *out);

/* The rest are parts of those. */
/* From this size an array has pages of its own, as in the runtime's heap. */
enum { LARGE_BYTES = 32 << 10 };
/* The runtime's declarations, and helpers for shapes and stubs. */
const char *rewrite_preamble(struct arena *arena);
extern const char stub_helper_source[];
/* Appends to the code for the start and the end of the file. */
void stub_splice(const struct verdict *loop, int number, struct text *head, struct text *tail);
void countdowns_splice(struct unit *unit, verdicts judged);
bool statics_align(struct unit *unit);
/* Appends the kernel's tables and functions, and returns the members of its descriptor. */
const char *descriptor_members(const struct verdict *loop, int number, struct text *out);
/* For a union hm_rt_value. */
const char *value_initialiser(struct arena *arena, const struct var *value, const char *host);
/* The name of the descriptor that the link is to make for a loop that waits. */
const char *linked_symbol(const struct verdict *loop, int number);
