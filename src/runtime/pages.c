/* mprotect and mremap. */
#include "runtime/pages.h"

#include "runtime/interpose.h"

#include <errno.h>
#include <sys/mman.h>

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
