/* An open-addressed hash table, at most half full. */
#include "base/names.h"

static int *slot_of(const struct names *names, const char *name)
{
    uint64_t hash = hash_bytes(name, strlen(name));
    for (size_t at = hash ^ hash >> 32;; at++) {
        int *slot = &names->slots[at & (names->slot_count - 1)];
        if (*slot == 0 || same(names->list.items[*slot - 1], name))
            return slot;
    }
}

int names_find(const struct names *names, const char *name)
{
    return names->slots ? *slot_of(names, name) - 1 : -1;
}

int names_add(struct arena *arena, struct names *names, const char *name)
{
    if (2 * (size_t)names->list.count >= names->slot_count) {
        names->slot_count = MAX(16, 2 * names->slot_count);
        names->slots = arena_allocate(arena, names->slot_count * sizeof *names->slots);
        vec_each (old, names->list)
            *slot_of(names, old) = old_at + 1;
    }
    int *slot = slot_of(names, name);
    if (*slot == 0) {
        vec_push(arena, &names->list, arena_copy(arena, name, strlen(name)));
        *slot = names->list.count;
    }
    return *slot - 1;
}
