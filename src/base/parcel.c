/* The format: a heading with the version, length and hash of the rest; a line each for the tag, the
 * name, `waits`, the flags and the symbols; then the source. */
#include "base/parcel.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "\177hetmap parcel 1 "
enum { MOST_HEADING_BYTES = 64 };

static const char *joined(struct arena *arena, strings words)
{
    struct text line = { .arena = arena };
    vec_each (word, words)
        text_join(&line, " ", word);
    return text_string(&line);
}

const char *parcel_pack(struct arena *arena, const struct parcel *parcel)
{
    const char *rest = arena_format(
        arena, "%s\n%s\n%d\n%s\n%s\n%s", parcel->tag, printable(arena, parcel->name), parcel->waits,
        joined(arena, parcel->flags), joined(arena, parcel->symbols), text_string(&parcel->source));
    return arena_format(arena, HEADING "%zu %" PRIu64 "\n%s", strlen(rest),
                        hash_bytes(rest, strlen(rest)), rest);
}

/* `at` follows the heading's first words. */
static void unpack(struct arena *arena, const char *at, const char *end, parcels *found)
{
    char *numbers = arena_copy(arena, at, MIN((size_t)(end - at), (size_t)MOST_HEADING_BYTES));
    char *after = numbers;
    size_t bytes = strtoul(after, &after, 10);
    uint64_t hash = strtoull(after, &after, 10);
    at += after + 1 - numbers;
    if (*after != '\n' || bytes > (size_t)(end - at) || hash_bytes(at, bytes) != hash)
        return;
    char *rest = arena_copy(arena, at, bytes), *lines[5];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = strsep(&rest, "\n");
    vec_each (old, *found)
        if (rest && same(old.tag, lines[0]))
            return;
    if (rest)
        vec_push(arena, found,
                 (struct parcel){ .tag = lines[0],
                                  .name = lines[1],
                                  .waits = same(lines[2], "1"),
                                  .flags = split_words(arena, lines[3], " "),
                                  .symbols = split_words(arena, lines[4], " "),
                                  .source = { .data = rest, .length = strlen(rest) } });
}

/* NULL unless it is a plain file with something in it. */
static char *map_file(const char *path, size_t *bytes)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
    if (fd < 0)
        return NULL;
    *bytes = (size_t)status.st_size;
    void *data = mmap(NULL, *bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return data == MAP_FAILED ? NULL : data;
}

void parcels_find(struct arena *arena, const char *path, parcels *found)
{
    size_t bytes;
    char *data = map_file(path, &bytes);
    if (!data)
        return;
    for (const char *at = data, *end = data + bytes;
         (at = memmem(at, (size_t)(end - at), HEADING, strlen(HEADING)));)
        unpack(arena, at += strlen(HEADING), end, found);
    munmap(data, bytes);
}

bool parcel_is_opaque(const struct parcel *parcel)
{
    vec_each (flag, parcel->flags)
        if (starts_with(flag, "-flto"))
            return true;
    return false;
}

bool file_mentions(const char *path, const char *text, size_t length)
{
    size_t bytes;
    char *data = map_file(path, &bytes);
    bool mentions = data && memmem(data, bytes, text, length);
    if (data)
        munmap(data, bytes);
    return mentions;
}

const char *parcel_alias(struct arena *arena, const char *tag, const char *name)
{
    return arena_format(arena, "hm_rt_%s_%s", tag, name);
}

size_t parcel_symbol_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (unsigned char)text[length] > '~')
        length++;
    return length;
}
