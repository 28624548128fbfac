/* An entry is a header line with the format's version and the binary's hash, the whole key, a zero
 * byte, and the binary. The key's hash picks one of a fixed number of files, which bounds the
 * cache. */
#include "device/cache.h"

#include "base/file.h"

#include <inttypes.h>

enum { FORMAT_VERSION = 1, SLOTS = 1 << 14 };

static const char *slot_path(struct arena *arena, const char *key)
{
    const char *folder = path_cache(arena, "kernels");
    uint64_t hash = hash_bytes(key, strlen(key));
    return folder ? arena_format(arena, "%s/%04" PRIx64, folder, (hash ^ hash >> 32) % SLOTS)
                  : NULL;
}

static const char *heading(struct arena *arena, const char *key, const char *binary, size_t bytes)
{
    return arena_format(arena, "hetmap kernel %d %016" PRIx64 "\n%s", FORMAT_VERSION,
                        hash_bytes(binary, bytes), key);
}

bool cache_load(const char *key, struct text *binary)
{
    struct arena *arena = binary->arena;
    const char *path = slot_path(arena, key);
    struct text entry = { .arena = arena };
    struct error ignored;
    if (!path || !file_is_regular(path) || !file_read(path, &entry, &ignored))
        return false;
    size_t start = strlen(text_string(&entry)) + 1;
    if (start >= entry.length ||
        !same(entry.data, heading(arena, key, entry.data + start, entry.length - start)))
        return false;
    text_append(binary, entry.data + start, entry.length - start);
    return true;
}

void cache_store(const char *key, const struct text *binary)
{
    struct arena *arena = binary->arena;
    const char *path = slot_path(arena, key),
               *head = heading(arena, key, binary->data, binary->length);
    struct text entry = { .arena = arena };
    struct error ignored;
    text_append(&entry, head, strlen(head) + 1);
    text_append(&entry, binary->data, binary->length);
    if (path)
        file_replace(path, entry.data, entry.length, &ignored);
}
