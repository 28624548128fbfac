/* Deciding which of several processes writes an output: the first that launches a loop. */
#pragma once
#include <stdbool.h>

/* `hetmap run` leaves `placeholder` in the file and sets the variable `prepared`; a process that
 * finds something else there has come too late. Needs the lock. */
bool claim_output(const char *path, const char *prepared, const char *placeholder);
