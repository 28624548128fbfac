/* The program's OpenMP library. These are null in a program that has none. */
#pragma once

__attribute__((weak)) int omp_get_level(void);
__attribute__((weak)) int omp_get_max_active_levels(void);
__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) int omp_get_num_threads(void);
__attribute__((weak)) int omp_get_thread_num(void);
__attribute__((weak)) int omp_in_parallel(void);
__attribute__((weak)) void omp_set_num_threads(int threads);
