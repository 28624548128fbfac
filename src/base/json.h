/* Reading a JSON object from a file, with line numbers, and one long array of it piece by piece. */
#pragma once
#include "base/error.h"
#include "base/text.h"

enum json_kind { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json {
    enum json_kind kind;
    long line;
    const char *key; /* within an object */
    const char *string;
    double number; /* 0 or 1 for a boolean */
    struct json *first, *next;
};

struct json_stream {
    const char *key; /* of the top-level array whose elements are handed over, and not kept */
    /* `root` has the members that came before the array. */
    void (*take)(const struct json *root, const struct json *element, void *context);
    void *context;
};

/* A file that is being read. The first fault is kept, and names the file and line. */
struct json_file {
    const char *path;
    const char *name; /* for messages */
    struct error *error;
    bool failed;
};

/* The path "-" is standard input. */
struct json_file json_file_at(const char *path, struct error *error);
/* NULL after a fault of syntax. `stream` may be NULL. A byte-order mark and comments
 * are skipped. */
struct json *json_read(struct arena *arena, struct json_file *file,
                       const struct json_stream *stream);
/* Records a fault at a value unless there is one already, and returns false. */
bool json_refuse(struct json_file *file, const struct json *at, const char *format, ...)
    PRINTF_LIKE(3);

/* The member `key`; NULL if it is absent or null. */
const struct json *json_member(const struct json *object, const char *key);
/* The same, but a fault if it has another kind, is given twice, or is absent and `required`. */
const struct json *json_expect(struct json_file *file, const struct json *object, const char *key,
                               enum json_kind kind, bool required);
/* A finite number that is not negative, or `otherwise` if `value` is NULL or at fault. */
double json_amount(struct json_file *file, const struct json *value, double otherwise);
/* The member `key`, as such a number. If it is absent, `otherwise`; or a fault,
 * with JSON_REQUIRED. */
#define JSON_REQUIRED __builtin_nan("")
double json_member_amount(struct json_file *file, const struct json *object, const char *key,
                          double otherwise);
/* Checks the members "format" and "version". A fault here replaces any earlier one. */
bool json_check_format(struct json_file *file, const struct json *root, const char *format,
                       int newest);

/* The shortest text that reads back as `value`, whatever the locale. */
const char *json_number(struct arena *arena, double value);

#define json_each(item, parent)                                                                    \
    for (const struct json *item = (parent) ? (parent)->first : NULL; item; item = item->next)
