/* Deciding, from the names that the loaded code has, whether arrays may stay on devices. Any MPI
 * call that is not known here might hand a protected page to the kernel or a network card. */
#include "mpi/loans.h"

#include <link.h>

/* Beginnings of the names of calls that move no array, or move it by plain loads and stores. Types
 * made of addresses are not among them, as one of those can reach into several arrays. */
static const char *const harmless[] = {
    "MPI_Abort",
    "MPI_Barrier",
    "MPI_Cancel",
    "MPI_Cart",
    "MPI_Comm_",
    "MPI_Dims_create",
    "MPI_Errhandler_",
    "MPI_Error_",
    "MPI_Finalize",
    "MPI_Get_count",
    "MPI_Get_elements",
    "MPI_Get_library_version",
    "MPI_Get_processor_name",
    "MPI_Get_version",
    "MPI_Group_",
    "MPI_Ibarrier",
    "MPI_Info_",
    "MPI_Init",
    "MPI_Intercomm_",
    "MPI_Iprobe",
    "MPI_Is_thread_main",
    "MPI_Op_",
    "MPI_Pack",
    "MPI_Probe",
    "MPI_Query_thread",
    "MPI_Type_commit",
    "MPI_Type_contiguous",
    "MPI_Type_create_resized",
    "MPI_Type_create_subarray",
    "MPI_Type_free",
    "MPI_Type_get_",
    "MPI_Type_indexed",
    "MPI_Type_size",
    "MPI_Type_vector",
    "MPI_Unpack",
    "MPI_Wtick",
    "MPI_Wtime",
};

static void *module_of(const void *address)
{
    Dl_info found = { 0 };
    return address && dladdr(address, &found) ? found.dli_fbase : NULL;
}

static bool is_covered(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (starts_with(name, harmless[i]))
            return true;
    return module_of(dlsym(RTLD_DEFAULT, name)) == module_of((const void *)harmless);
}

/* The linker lets one name be the tail of another, so a name may begin anywhere. */
static bool names_are_covered(const char *names, size_t bytes)
{
    for (const char *at = names; (at = memmem(at, bytes - (size_t)(at - names), "MPI_", 4)); at++)
        if ((at > names && at[-1] == 'P') || !is_covered(at))
            return false;
    return true;
}

static int find_stranger(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *file = base_name(module->dlpi_name);
    uintptr_t names = 0, bytes = 0;
    if (starts_with(file, "libmpi.so") || starts_with(file, "libopen-") ||
        starts_with(file, "libhetmap"))
        return false;
    for (int i = 0; i < module->dlpi_phnum; i++)
        for (const ElfW(Dyn) *entry =
                 (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
             module->dlpi_phdr[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
            bytes = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : bytes;
        }
    names += names < module->dlpi_addr ? module->dlpi_addr : 0; /* the kernel's is not relocated */
    return names && bytes > 0 && !names_are_covered((const char *)names, bytes);
}

/* Only Open MPI's handles are known. */
bool hm_rt_mpi_is_covered(void)
{
    lending = dlsym(RTLD_DEFAULT, "ompi_request_null") && !dl_iterate_phdr(find_stranger, NULL);
    dlerror(); /* or the program would find our message there */
    return lending;
}
