/* For libhetmap-mpi, which is built with the runtime: these are no part of the public interface. */
#pragma once
#include "runtime/runtime.h"

/* The whole of the array that holds `data`. False unless its pages may be protected. */
EXPORT bool hm_rt_array_at(const void *data, const char **start, size_t *bytes);
/* Makes the bytes accessible to the kernel and to network cards, and keeps their array on the host
 * until they are let go. */
EXPORT void hm_rt_hold(const void *data, size_t bytes, bool writes);
EXPORT void hm_rt_let_go(const void *data, size_t bytes);

/* That library defines this. It is true if every MPI call that the program has goes through it. */
#define MPI_COVERAGE "hm_rt_mpi_is_covered"
EXPORT bool hm_rt_mpi_is_covered(void);
