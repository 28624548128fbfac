/* Allocation for tools that cannot go on without memory, and arenas that are freed at once. */
#pragma once
#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* `unit` is a power of two. */
static inline size_t round_down(size_t value, size_t unit)
{
    return value & ~(unit - 1);
}

static inline size_t round_up(size_t value, size_t unit)
{
    return round_down(value + unit - 1, unit);
}

/* These never return NULL: without memory they say so and abort. */
void *must_allocate(size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
void *must_resize(void *block, size_t bytes) __attribute__((returns_nonnull));
char *must_copy(const char *string) __attribute__((returns_nonnull));

/* A zeroed arena is empty and ready for use. */
struct arena {
    struct arena_chunk *chunks;
    size_t used_bytes;
};

void *arena_allocate(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));
void *arena_duplicate(struct arena *arena, const void *object, size_t bytes)
    __attribute__((returns_nonnull));
/* With a zero byte after it. */
char *arena_copy(struct arena *arena, const char *start, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* Empties it, keeping one chunk for what comes next. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* A copy, in the arena, of a `type` with the given designated initialisers. */
#define NEW(arena, type, ...) ((type *)arena_duplicate(arena, &(type){ __VA_ARGS__ }, sizeof(type)))

/* A growing array in an arena. Zeroed, it is empty. Pushing may move the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        int count;                                                                                 \
    }

void *vec_make_room(struct arena *arena, void *items, int count, size_t item_bytes)
    __attribute__((returns_nonnull));

#define vec_push(arena, vec, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(vec)->items) item_ = __VA_ARGS__;                                             \
        (vec)->items = vec_make_room(arena, (vec)->items, (vec)->count, sizeof item_);             \
        (vec)->items[(vec)->count++] = item_;                                                      \
    } while (0)

/* Binds `name` to each item's value in turn; sees items that are pushed on the way. */
#define vec_each(name, vec)                                                                        \
    for (int name##_at = 0, name##_more = 1; name##_more && name##_at < (vec).count; name##_at++)  \
        for (__typeof__(*(vec).items) name = (name##_more = 0, (vec).items[name##_at]);            \
             !name##_more; name##_more = 1)

typedef VEC(const char *) strings;
