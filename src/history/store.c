/* Opening, migrating and querying the database. */
#include "history/store.h"

#include "base/file.h"
#include "base/library.h"
#include "history/schema.h"
#include "runtime/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x686D6170, /* "hmap" */
    BUSY_MS = 60,                /* a transaction takes a few */
};

#define SQLITE_CALLS(X)                                                                            \
    X(open_v2)                                                                                     \
    X(close_v2)                                                                                    \
    X(busy_timeout)                                                                                \
    X(exec)                                                                                        \
    X(errmsg)                                                                                      \
    X(prepare_v2)                                                                                  \
    X(step)                                                                                        \
    X(finalize)                                                                                    \
    X(bind_text)                                                                                   \
    X(bind_int64) X(bind_double) X(column_type) X(column_text) X(column_int64) X(column_double)
#define SLOT(name) __typeof__(&sqlite3_##name) name;
#define IMPORT(name) { "sqlite3_" #name, (void *)&store->sql.name },

struct store {
    struct {
        SQLITE_CALLS(SLOT)
    } sql;
    struct arena *arena;
    const char *path;
    sqlite3 *database;
    int status; /* of the first call that failed */
    struct error *error;
};

struct query {
    struct store *store;
    sqlite3_stmt *statement;
    int column;
};

static void *load(struct store *store)
{
    const struct import imports[] = { SQLITE_CALLS(IMPORT) };
    void *library = library_load((const char *const[]){ SQLITE_LIBRARY, NULL }, imports,
                                 COUNT_OF(imports), store->error);
    if (!library)
        fail(store->error, "the history needs SQLite: %s", store->error->message);
    return library;
}

static bool check(struct store *store, int status)
{
    if (store->status == SQLITE_OK && status != SQLITE_OK) {
        store->status = status;
        fail(store->error, "cannot use %s: %s", store->path, store->sql.errmsg(store->database));
    }
    return store->status == SQLITE_OK;
}

static void execute(struct store *store, const char *statements)
{
    if (store->status == SQLITE_OK)
        check(store, store->sql.exec(store->database, statements, NULL, NULL, NULL));
}

static struct query *prepare(struct store *store, const char *text, const char *types,
                             va_list values)
{
    struct query *query = NEW(store->arena, struct query, .store = store);
    if (store->status != SQLITE_OK ||
        !check(store, store->sql.prepare_v2(store->database, text, -1, &query->statement, NULL)))
        return query;
    sqlite3_stmt *statement = query->statement;
    for (int at = 1; *types; types++) {
        if (*types == 'F') {
            const double *features = va_arg(values, const double *);
            for (int feature = 0; feature < HM_RT_FEATURES; feature++)
                check(store, store->sql.bind_double(statement, at++, features[feature]));
        } else if (*types == 't') {
            check(store,
                  store->sql.bind_text(statement, at++, va_arg(values, const char *), -1, NULL));
        } else if (*types == 'd') {
            check(store, store->sql.bind_double(statement, at++, va_arg(values, double)));
        } else {
            int64_t number =
                *types == 'k' ? (int64_t)va_arg(values, uint64_t) : va_arg(values, int);
            check(store, store->sql.bind_int64(statement, at++, number));
        }
    }
    return query;
}

struct query *store_query(struct store *store, const char *text, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    struct query *query = prepare(store, text, types, values);
    va_end(values);
    return query;
}

void store_run(struct store *store, const char *text, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    struct query *query = prepare(store, text, types, values);
    va_end(values);
    while (query_next(query))
        continue;
}

struct arena *store_arena(const struct store *store)
{
    return store->arena;
}

bool query_next(struct query *query)
{
    int status =
        query->store->status == SQLITE_OK ? query->store->sql.step(query->statement) : SQLITE_DONE;
    query->column = 0;
    if (status == SQLITE_ROW)
        return true;
    check(query->store, status == SQLITE_DONE ? SQLITE_OK : status);
    query->store->sql.finalize(query->statement);
    query->statement = NULL;
    return false;
}

double query_real(struct query *query)
{
    int column = query->column++;
    return query->store->sql.column_type(query->statement, column) == SQLITE_NULL
               ? NAN
               : query->store->sql.column_double(query->statement, column);
}

int64_t query_integer(struct query *query)
{
    return query->store->sql.column_int64(query->statement, query->column++);
}

const char *query_text(struct query *query)
{
    const char *text =
        (const char *)query->store->sql.column_text(query->statement, query->column++);
    return text ? arena_copy(query->store->arena, text, strlen(text)) : "";
}

static int64_t number_from(struct store *store, const char *text)
{
    int64_t number = 0;
    for (struct query *query = store_query(store, text, ""); query_next(query);)
        number = query_integer(query);
    return number;
}

static void refuse(struct store *store, const char *reason)
{
    if (store->status == SQLITE_OK)
        fail(store->error, "cannot use %s: %s", store->path, reason);
    store->status = store->status == SQLITE_OK ? SQLITE_CANTOPEN : store->status;
}

/* Begins a transaction. Returns how many migrations the store lacks. */
static int begin(struct store *store, const char *file, enum store_access access)
{
    int flags = SQLITE_OPEN_READWRITE | (access == STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    if (check(store, store->sql.open_v2(file, &store->database, flags, NULL)))
        store->sql.busy_timeout(store->database, BUSY_MS);
    /* The journal makes a kill harmless. Only a power cut needs more, and timings can be made
     * again. */
    execute(store, access == STORE_WRITE ? "PRAGMA synchronous = OFF; BEGIN IMMEDIATE" : "BEGIN");
    int64_t version = number_from(store, "PRAGMA user_version");
    bool empty = number_from(store, "PRAGMA schema_version") == 0 && version == 0;
    if (version < 0 || (!empty && number_from(store, "PRAGMA application_id") != APPLICATION_ID))
        refuse(store, "it is another program's database");
    else if (version > (int64_t)COUNT_OF(migrations))
        refuse(store, "a later release of hetmap wrote it");
    return store->status == SQLITE_OK ? (int)COUNT_OF(migrations) - (int)version : 0;
}

static void migrate(struct store *store, int lacking)
{
    for (size_t i = COUNT_OF(migrations) - (size_t)lacking; i < COUNT_OF(migrations); i++)
        execute(store, arena_format(store->arena,
                                    "%s PRAGMA user_version = %zu; PRAGMA application_id = %d",
                                    migrations[i], i + 1, APPLICATION_ID));
}

static const char *path_in(struct arena *arena, bool create)
{
    const char *folder = path_data(arena, "history", create);
    return folder ? arena_format(arena, "%s%shistory.db", folder, ends_with(folder, "/") ? "" : "/")
                  : NULL;
}

const char *store_path(struct arena *arena)
{
    return path_in(arena, false);
}

/* Unless another process has done so, and has begun a new one. */
static void set_aside(struct store *store, const struct stat *damaged)
{
    struct stat now;
    const char *aside = arena_format(store->arena, "%s.damaged", store->path);
    if (stat(store->path, &now) == 0 && now.st_ino == damaged->st_ino &&
        rename(store->path, aside) == 0)
        fail(store->error, "%s; it is now %s, and a new history begins", store->error->message,
             aside);
}

bool store_use(struct arena *arena, enum store_access access,
               void (*use)(struct store *, void *context), void *context, struct error *error)
{
    errno = 0;
    struct store store = { .arena = arena,
                           .path = path_in(arena, access == STORE_WRITE),
                           .error = error };
    struct stat status = { 0 };
    bool exists = store.path && stat(store.path, &status) == 0;
    if (!store.path && (access == STORE_WRITE || errno == EPERM))
        return fail(error, "there is no folder for the history that only you can write to; set "
                           "HETMAP_HOME to one");
    if (exists && !S_ISREG(status.st_mode))
        return fail(error, "cannot use %s: it is not a plain file", store.path);

    void *library = load(&store);
    if (!library)
        return false;
    bool in_memory = access == STORE_READ && status.st_size == 0;
    store.path = store.path ? store.path : "the history";
    migrate(&store, begin(&store, in_memory ? ":memory:" : store.path, access));
    if (store.status == SQLITE_OK)
        use(&store, context);
    execute(&store, "COMMIT");
    store.sql.close_v2(store.database);
    dlclose(library);
    if (store.status == SQLITE_CORRUPT || store.status == SQLITE_NOTADB)
        set_aside(&store, &status);
    return store.status == SQLITE_OK;
}

bool store_remove(struct arena *arena, struct error *error)
{
    static const char *const suffixes[] = { "", "-journal", ".damaged" };
    const char *path = store_path(arena);
    for (size_t i = 0; path && i < COUNT_OF(suffixes); i++) {
        const char *file = arena_format(arena, "%s%s", path, suffixes[i]);
        if (unlink(file) != 0 && errno != ENOENT)
            return fail(error, "cannot remove %s: %s", file, strerror(errno));
    }
    return true;
}
