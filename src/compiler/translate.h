/* How the rest of hetmap calls the translator, which is a program of its own because it needs
 * libclang:
 *
 *     translate MODE OUTPUT TAG [SOURCE PREPROCESSED]... -- [HOST-COMPILER-FLAGS]
 *     translate link OUTPUT program|library [SURE-OBJECT]... -- [OBJECT-OR-ARCHIVE]...
 *
 * PREPROCESSED comes from `gcc -E` with TRANSLATE_PREPROCESSOR_FLAGS; SOURCE is only its name. TAG
 * is that of the file's parcel, or empty. MODE is rewrite or host (C for gcc), text or json
 * (explanations), cuda or opencl (kernels). `link` gives C for the loops that wait for it. */
#pragma once

#define TRANSLATE_PROGRAM "libexec/hetmap/translate"
#define TRANSLATE_PREPROCESSOR_FLAGS "-E", "-dD", "-w", "-ftrack-macro-expansion=0"

/* The exit status of `rewrite` when the file needs no change. It then writes nothing. */
enum { TRANSLATE_UNCHANGED = 3 };
