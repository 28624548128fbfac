/* Numbers as people write them: with a decimal point or comma, and with thousands set apart. */
#pragma once
#include <stdbool.h>

/* Reads all of `text` as a finite number whose decimal mark is `mark`, '.' or ','. The other mark,
 * a space or an apostrophe may stand between groups of three digits. */
bool numeral_read(const char *text, char mark, double *value);
