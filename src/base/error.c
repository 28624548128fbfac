/* Error messages. */
#include "base/error.h"

#include <stdio.h>
#include <unistd.h>

bool fail(struct error *error, const char *format, ...)
{
    struct error fresh; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}

void complain(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "hetmap: %s\n", message);
}
