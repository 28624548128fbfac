/* How the rest of hetmap calls the translator, which is a program of its own because it needs
 * libclang:
 *
 *     translate MODE SOURCE PREPROCESSED OUTPUT [HOST-COMPILER-FLAGS]
 *
 * PREPROCESSED comes from `gcc -E` with TRANSLATE_PREPROCESSOR_FLAGS; SOURCE is only its name.
 * MODE is rewrite or host (C for gcc), text or json (explanations), cuda or opencl (kernels). */
#pragma once

#define TRANSLATE_PROGRAM "libexec/hetmap/translate"
#define TRANSLATE_PREPROCESSOR_FLAGS "-E", "-dD", "-w", "-fopenmp", "-ftrack-macro-expansion=0"

/* The exit status of `rewrite` when the file needs no change. It then writes nothing. */
enum { TRANSLATE_UNCHANGED = 3 };
