/* An allocator that replaces glibc's with only the four functions that its manual asks for. */
#include <stddef.h>
#include <string.h>

static _Alignas(16) char pool[1 << 28];
static _Atomic size_t used = 16;

void *malloc(size_t bytes)
{
    size_t padded = (bytes + 31) / 16 * 16;
    char *start = pool + (used += padded) - padded;
    memcpy(start - sizeof bytes, &bytes, sizeof bytes);
    return start;
}

void *calloc(size_t count, size_t bytes)
{
    return malloc(count * bytes);
}

void *realloc(void *old, size_t bytes)
{
    size_t old_bytes = old ? ((size_t *)old)[-1] : 0;
    return memcpy(malloc(bytes), old, old_bytes < bytes ? old_bytes : bytes);
}

void free(void *pointer)
{
    (void)pointer;
}
