/* The library functions and compiler builtins that devices provide. */
#pragma once
#include "compiler/tree.h"
#include "runtime/abi.h"

struct builtin {
    const char *name;
    /* Layout letters: the result, then each parameter. '*' takes float or double as it comes. */
    const char *signature;

    const char *spelling[HM_RT_DIALECTS];
    int cost; /* in simple operations */
};

/* `name` may have gcc's __builtin_ prefix. NULL if devices lack it. */
const struct builtin *builtin_find(const char *name);

/* C definitions that stand in for library functions: hm_rt_memcpy for memcpy, and so on. They are
 * parsed after the user's file and translated like any other callee. */
extern const char builtin_helper_source[], builtin_complex_source[];
