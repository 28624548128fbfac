/* The history's file: an SQLite database that many processes share. SQLite is loaded on demand. */
#pragma once
#include "base/error.h"

#include <stdint.h>

struct store;
struct query;

enum store_access { STORE_READ, STORE_WRITE };

#define SQLITE_LIBRARY "libsqlite3.so.0"

/* Loads SQLite, opens the store, calls `use` within one transaction, and leaves nothing open or
 * loaded. A missing store reads as an empty one. A damaged one is set aside, so that the next
 * writer starts afresh. */
bool store_use(struct arena *arena, enum store_access access,
               void (*use)(struct store *, void *context), void *context, struct error *error);
/* NULL if the user has no folder for it. */
const char *store_path(struct arena *arena);
bool store_remove(struct arena *arena, struct error *error);

/* `types` has a letter for each parameter: t for text, i for int, k for uint64_t, d for double, of
 * which NaN is NULL, and F for HM_RT_FEATURES doubles by address. After one statement has failed,
 * the rest do nothing and have no rows, and the transaction is undone. */
struct query *store_query(struct store *store, const char *sql, const char *types, ...);
void store_run(struct store *store, const char *sql, const char *types, ...);
struct arena *store_arena(const struct store *store);

/* Moves to the next row. A query must be read to its end. */
bool query_next(struct query *query);
/* These read the row's columns in turn. NULL gives NaN, 0 or "". */
double query_real(struct query *query);
int64_t query_integer(struct query *query);
const char *query_text(struct query *query);
