/* The message that a failed library call leaves for its caller. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>

struct error {
    char message[512];
};

/* Sets the message and returns false, so that a failure is `return fail(error, ...)`. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Writes "hetmap: MESSAGE" as one line to standard error, without taking stdio's locks. */
void complain(const char *format, ...) PRINTF_LIKE(1);

enum { EXIT_USAGE = 2 };
