/* Checked allocation and arenas. */
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 << 10, FIRST_CAPACITY = 4 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t bytes;
    _Alignas(max_align_t) char data[];
};

static void *checked(void *block)
{
    if (!block) {
        fputs("hetmap: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *must_allocate(size_t bytes)
{
    return checked(calloc(1, bytes ? bytes : 1));
}

void *must_resize(void *block, size_t bytes)
{
    return checked(realloc(block, bytes ? bytes : 1));
}

char *must_copy(const char *string)
{
    size_t bytes = strlen(string) + 1;
    return memcpy(must_allocate(bytes), string, bytes);
}

void *arena_allocate(struct arena *arena, size_t bytes)
{
    bytes = round_up(bytes, _Alignof(max_align_t));
    if (!arena->chunks || arena->used_bytes + bytes > arena->chunks->bytes) {
        size_t room = MAX(bytes, (size_t)CHUNK_BYTES);
        struct arena_chunk *chunk = must_allocate(sizeof *chunk + room);
        chunk->next = arena->chunks;
        chunk->bytes = room;
        arena->chunks = chunk;
        arena->used_bytes = 0;
    }
    arena->used_bytes += bytes;
    return arena->chunks->data + arena->used_bytes - bytes;
}

void *arena_duplicate(struct arena *arena, const void *object, size_t bytes)
{
    return memcpy(arena_allocate(arena, bytes), object, bytes);
}

char *arena_copy(struct arena *arena, const char *start, size_t length)
{
    return memcpy(arena_allocate(arena, length + 1), start, length);
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *string = arena_allocate(arena, bytes);
    vsnprintf(string, bytes, format, arguments);
    return string;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

void arena_reset(struct arena *arena)
{
    if (arena->chunks && arena->chunks->next)
        arena_free(arena);
    if (arena->chunks)
        memset(arena->chunks->data, 0, arena->used_bytes);
    arena->used_bytes = 0;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}

/* The capacity is implied by the count: it is full at zero and at each power of two. */
void *vec_make_room(struct arena *arena, void *items, int count, size_t item_bytes)
{
    if (count > 0 && (count < FIRST_CAPACITY || (count & (count - 1)) != 0))
        return items;
    void *moved = arena_allocate(arena, (size_t)MAX(2 * count, FIRST_CAPACITY) * item_bytes);
    return count ? memcpy(moved, items, (size_t)count * item_bytes) : moved;
}
