/* Whole files, and the folders that hetmap uses. */
#pragma once
#include "base/error.h"
#include "base/text.h"

#include <stdio.h>

/* Appends the file's bytes to `text`. The path "-" is standard input. */
bool file_read(const char *path, struct text *text, struct error *error);
/* As much of the file's start as fits, as a string; empty if it cannot be read. */
void file_peek(const char *path, char *start, size_t capacity);
/* Writes in place, so that devices and pipes work. The path "-" is standard output. */
bool file_write(const char *path, const void *data, size_t bytes, struct error *error);
/* Readers see the old file or the new, never a part. Only the owner may read it. */
bool file_replace(const char *path, const void *data, size_t bytes, struct error *error);
/* Lets `write` fill the file. An old plain file stays whole unless the new one is. */
bool file_save(const char *path, void (*write)(FILE *, const void *), const void *context,
               struct error *error);
/* Whether file_save is likely to work, for asking before long work. */
bool file_can_save(const char *path, struct error *error);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
/* Whether both name one regular file. */
bool file_is_same(const char *a, const char *b);
/* The path of a new file in memory, for this process and its children. It needs no removing. */
const char *scratch_file(struct arena *arena);
void scratch_close(const char *path);

/* `path` made absolute against the working folder. */
const char *path_absolute(struct arena *arena, const char *path);
/* `relative`, under the prefix of the running program, which lies `depth` folders below it. */
const char *path_installed(struct arena *arena, int depth, const char *relative);
/* The user's own folder `name` for what can be made again, or for what is kept. NULL if there is
 * none to trust; errno is then EPERM if there is one that others can write to. */
const char *path_cache(struct arena *arena, const char *name);
const char *path_data(struct arena *arena, const char *name, bool create);
/* Makes those two ignore later changes of environment and working folder. The arena must last. */
void paths_settle(struct arena *arena);
