/* Searching the loader's list of modules. */
#include "runtime/module.h"

#include "base/memory.h"

#include <execinfo.h>
#include <link.h>

struct search {
    uintptr_t address;
    struct segment *segment;
    int visited;
};

static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct segment found = { .module_start = UINTPTR_MAX,
                             .module = module->dlpi_name,
                             .in_program = search->visited++ == 0 };
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type != PT_LOAD)
            continue;
        found.module_start = MIN(found.module_start, start);
        found.module_end = MAX(found.module_end, end);
        if (search->address >= start && search->address <= end) {
            found.start = (char *)start;
            found.end = (char *)end;
        }
    }
    *search->segment = found;
    return found.start != NULL;
}

bool segment_find(const void *address, struct segment *segment)
{
    return dl_iterate_phdr(search_module, &(struct search){ (uintptr_t)address, segment, 0 }) != 0;
}

bool loader_is_calling(void)
{
    enum { MOST_FRAMES = 256 };
    void *frames[MOST_FRAMES];
    struct segment loader;
    if (!segment_find((const void *)_r_debug.r_brk, &loader))
        return false;
    for (int i = backtrace(frames, MOST_FRAMES); i-- > 0;)
        if ((char *)frames[i] >= loader.start && (char *)frames[i] < loader.end)
            return true;
    return false;
}
