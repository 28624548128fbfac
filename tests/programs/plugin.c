/* A library with a loop over its own static array and its caller's memory. */
#include "common.h"

enum { N = 100003 };

static unsigned table[N];

void plugin_run(unsigned *v, long count)
{
    advance(table, N, 3);
    advance(v, count, table[N - 1]);
    advance(table, N, 5); /* still queued when the library is unloaded */
}

__attribute__((constructor)) static void prepare(void)
{
    if (getenv("LOOP_ON_LOAD"))
        advance(table, N, 7);
}

/* Only one launch, so that nothing has waited for the device yet. */
void plugin_start(unsigned *v, long count)
{
    (void)v;
    advance(table, count, 9);
}
