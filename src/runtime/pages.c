/* mprotect, mremap and the page map. */
#include "runtime/pages.h"

#include "runtime/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static _Noreturn void give_up(const char *action)
{
    runtime_die(
        "cannot %s the program's pages: %s; raise vm.max_map_count, or set HETMAP_PROTECT=0",
        action, strerror(errno));
}

/* Linux gives a mapping its identity at the first write. Parts that were moved away before that get
 * one each, never merge again, and in the end exhaust vm.max_map_count. */
void pages_prepare(void *pages)
{
    atomic_fetch_or((volatile atomic_char *)pages, 0);
}

void pages_allow(char *pages, size_t bytes, enum access access)
{
    static const int protections[] = { PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE };
    if (NEXT(mprotect)(pages, bytes, protections[access]) != 0)
        give_up("protect");
}

/* Moving the pages themselves saves clearing new ones, and lets their mapping merge again
 * afterwards. Before Linux 5.7, or across mappings, new ones have to do. */
char *pages_withdraw(char *pages, size_t bytes)
{
    char *moved = mremap(pages, bytes, bytes, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    if (moved == MAP_FAILED)
        moved = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (moved == MAP_FAILED)
        give_up("refill");
    pages_allow(moved, bytes, ACCESS_WRITE);
    return moved;
}

void pages_publish(char *filled, char *pages, size_t bytes, enum access access)
{
    pages_allow(filled, bytes, access);
    if (filled != pages &&
        mremap(filled, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == MAP_FAILED)
        give_up("replace");
}

/* How many pages in a row are neither present nor swapped out: of those from `first` to `end`,
 * counting from the end if `backward`. */
static size_t count_blank(int map, size_t first, size_t end, bool backward)
{
    enum { BATCH = 4096, FIRST_USED_BIT = 62 };
    static uint64_t entries[BATCH];
    size_t blank = 0;
    while (blank < end - first) {
        size_t count = MIN(end - first - blank, (size_t)BATCH), bytes = count * sizeof *entries;
        size_t from = backward ? end - blank - count : first + blank;
        if (pread(map, entries, bytes, (off_t)(from * sizeof *entries)) != (ssize_t)bytes)
            break;
        for (size_t i = 0; i < count; i++, blank++)
            if (entries[backward ? count - 1 - i : i] >> FIRST_USED_BIT)
                return blank;
    }
    return blank;
}

struct blank pages_blank(const char *pages, size_t bytes)
{
    size_t first = (uintptr_t)pages / PAGE_BYTES, count = bytes / PAGE_BYTES, middle = count / 2;
    int map = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    size_t after = map < 0 ? 0 : count_blank(map, first + middle, first + count, false);
    size_t before = after ? count_blank(map, first, first + middle, true) : 0;
    if (map >= 0)
        close(map);
    return (struct blank){ (middle - before) * PAGE_BYTES, (middle + after) * PAGE_BYTES };
}
