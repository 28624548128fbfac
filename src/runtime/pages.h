/* Protecting pages, and filling protected ones unseen. A failure here stops the program. */
#pragma once
#include <stddef.h>

enum access { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE };

/* Before writable pages are first protected. Keeps their contents. */
void pages_prepare(void *pages);
void pages_allow(char *pages, size_t bytes, enum access access);
/* Writable memory elsewhere that can take the place of these inaccessible pages. */
char *pages_withdraw(char *pages, size_t bytes);
/* Puts `filled` in the place of `pages`, at once for all threads. The two may be the same. */
void pages_publish(char *filled, char *pages, size_t bytes, enum access access);

/* Of so many bytes of pages, those around the middle that have never been used, and so are zeros.
 * Needs the lock. */
struct blank {
    size_t start, end;
};
struct blank pages_blank(const char *pages, size_t bytes);
