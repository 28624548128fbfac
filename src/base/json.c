/* Building small trees from yajl's events. */
#include "base/json.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

enum { MOST_DEPTH = 32, CHUNK_BYTES = 1 << 16, MOST_TEXT_BYTES = 1 << 16 };

struct reader {
    struct json_file *file;
    const struct json_stream *stream;
    struct arena *kept, passing, *arena;
    yajl_handle parser;
    const unsigned char *chunk;
    size_t counted; /* bytes of the chunk whose lines are in `line` */
    long line;
    const char *key;
    struct json *root, *open[MOST_DEPTH], **tails[MOST_DEPTH];
    int depth;
    const char *refusal;
};

static void count_lines(struct reader *r, size_t up_to)
{
    for (; r->counted < up_to; r->counted++)
        r->line += r->chunk[r->counted] == '\n';
}

static bool in_stream(const struct reader *r)
{
    return r->stream && r->depth == 2 && r->open[1]->kind == JSON_ARRAY && r->open[1]->key &&
           same(r->open[1]->key, r->stream->key);
}

static struct json *add(struct reader *r, enum json_kind kind)
{
    count_lines(r, yajl_get_bytes_consumed(r->parser));
    bool streamed = in_stream(r);
    r->arena = streamed ? &r->passing : r->arena;
    struct json *value = arena_allocate(r->arena, sizeof *value);
    *value = (struct json){ .kind = kind, .line = r->line, .key = r->key };
    r->key = NULL;
    if (r->depth == 0) {
        r->root = value;
    } else if (!streamed) {
        *r->tails[r->depth - 1] = value;
        r->tails[r->depth - 1] = &value->next;
    }
    return value;
}

static int complete(struct reader *r, const struct json *value)
{
    if (in_stream(r)) {
        r->stream->take(r->root, value, r->stream->context);
        arena_reset(&r->passing);
        r->arena = r->kept;
    }
    return true;
}

static const char *copy_text(struct reader *r, const unsigned char *text, size_t length)
{
    if (length > MOST_TEXT_BYTES || memchr(text, 0, length))
        r->refusal = "a string is longer than 64 KiB or has a zero byte";
    return arena_copy(r->arena, (const char *)text, MIN(length, (size_t)MOST_TEXT_BYTES));
}

static int on_null(void *r)
{
    return complete(r, add(r, JSON_NULL));
}

static int on_boolean(void *r, int truth)
{
    struct json *value = add(r, JSON_BOOLEAN);
    value->number = truth != 0;
    return complete(r, value);
}

static locale_t plain_locale(void)
{
    static locale_t locale;
    return locale ? locale : (locale = newlocale(LC_ALL_MASK, "C", NULL));
}

static int on_number(void *context, const char *text, size_t length)
{
    struct reader *r = context;
    struct json *value = add(r, JSON_NUMBER);
    value->number = strtod_l(arena_copy(r->arena, text, length), NULL, plain_locale());
    return complete(r, value);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    struct reader *r = context;
    struct json *value = add(r, JSON_STRING);
    value->string = copy_text(r, text, length);
    return !r->refusal && complete(r, value);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct reader *r = context;
    r->key = copy_text(r, text, length);
    return !r->refusal;
}

static int open_value(struct reader *r, enum json_kind kind)
{
    if (r->depth == MOST_DEPTH) {
        r->refusal = "it nests more than 32 levels deep";
        return false;
    }
    struct json *value = r->open[r->depth] = add(r, kind);
    r->tails[r->depth++] = &value->first;
    return true;
}

static int on_object(void *r)
{
    return open_value(r, JSON_OBJECT);
}

static int on_array(void *r)
{
    return open_value(r, JSON_ARRAY);
}

static int on_end(void *context)
{
    struct reader *r = context;
    r->depth--;
    return complete(r, r->open[r->depth]);
}

static void refuse_syntax(struct reader *r, size_t chunk_bytes, bool at_end)
{
    count_lines(r, at_end ? chunk_bytes : MIN(yajl_get_bytes_consumed(r->parser), chunk_bytes));
    unsigned char *detail = yajl_get_error(r->parser, 0, NULL, 0);
    const char *cause = r->refusal ? r->refusal
                        : at_end   ? r->root ? "the file is cut short" : "the file is empty"
                                   : (const char *)detail;
    r->file->failed = false; /* a broken file explains whatever else seemed wrong with it */
    json_refuse(r->file, &(struct json){ .line = r->line }, "%.*s", (int)strcspn(cause, "\n"),
                cause);
    yajl_free_error(r->parser, detail);
}

static bool parse(struct reader *r, FILE *in)
{
    unsigned char *chunk = arena_allocate(r->kept, CHUNK_BYTES);
    for (bool first = true;; first = false) {
        size_t bytes = feof(in) ? 0 : fread(chunk, 1, CHUNK_BYTES, in);
        size_t skipped = first && bytes >= 3 && memcmp(chunk, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        if (ferror(in))
            return fail(r->file->error, "cannot read %s: %s", r->file->name, strerror(errno));
        if (first && bytes >= 2 && (chunk[0] >= 0xfe || chunk[0] == 0 || chunk[1] == 0))
            return fail(r->file->error, "%s is UTF-16 or not text; save it as UTF-8",
                        r->file->name);
        r->chunk = chunk + skipped;
        r->counted = 0;
        bool at_end = bytes == 0;
        if ((at_end ? yajl_complete_parse(r->parser)
                    : yajl_parse(r->parser, r->chunk, bytes - skipped)) != yajl_status_ok) {
            refuse_syntax(r, bytes - skipped, at_end);
            return false;
        }
        if (at_end)
            return true;
        count_lines(r, bytes - skipped);
    }
}

struct json_file json_file_at(const char *path, struct error *error)
{
    bool piped = same(path, "-");
    return (struct json_file){ piped ? "/dev/stdin" : path, piped ? "standard input" : path, error,
                               false };
}

struct json *json_read(struct arena *arena, struct json_file *file,
                       const struct json_stream *stream)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    FILE *in = fopen(file->path, "rbe");
    if (!in) {
        file->failed = !fail(file->error, "cannot read %s: %s", file->name, strerror(errno));
        return NULL;
    }
    struct reader r = { .file = file, .stream = stream, .kept = arena, .arena = arena, .line = 1 };
    r.parser = yajl_alloc(&callbacks, NULL, &r);
    yajl_config(r.parser, yajl_allow_comments, 1);
    yajl_config(r.parser, yajl_dont_validate_strings, 1);
    bool parsed = parse(&r, in) && (r.root->kind == JSON_OBJECT ||
                                    json_refuse(file, r.root, "it must be a JSON object"));
    yajl_free(r.parser);
    arena_free(&r.passing);
    fclose(in);
    file->failed |= !parsed;
    return parsed ? r.root : NULL;
}

bool json_refuse(struct json_file *file, const struct json *at, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    if (!file->failed)
        fail(file->error, "%s:%ld: %s", file->name, at->line, cause.message);
    file->failed = true;
    return false;
}

const struct json *json_member(const struct json *object, const char *key)
{
    json_each (member, object)
        if (member->key && same(member->key, key))
            return member->kind == JSON_NULL ? NULL : member;
    return NULL;
}

const struct json *json_expect(struct json_file *file, const struct json *object, const char *key,
                               enum json_kind kind, bool required)
{
    static const char *const kinds[] = { "null",     "true or false", "a number",
                                         "a string", "an array",      "an object" };
    const struct json *member = json_member(object, key);
    if (object->kind != JSON_OBJECT)
        json_refuse(file, object, "expected an object with \"%s\", not %s", key,
                    kinds[object->kind]);
    else if (!member && required)
        json_refuse(file, object, "\"%s\" is missing", key);
    else if (member && member->kind != kind)
        json_refuse(file, member, "\"%s\" must be %s, not %s", key, kinds[kind],
                    kinds[member->kind]);
    else if (member && json_member(&(struct json){ .first = member->next }, key))
        json_refuse(file, member, "\"%s\" is given twice", key);
    else
        return member;
    return NULL;
}

double json_amount(struct json_file *file, const struct json *value, double otherwise)
{
    const double most = 1e30; /* keeps every sum and product of amounts finite */
    if (!value)
        return otherwise;
    if (value->kind != JSON_NUMBER)
        json_refuse(file, value, "\"%s\" must be a number", value->key);
    else if (value->number < 0)
        json_refuse(file, value, "\"%s\" is negative: %g", value->key, value->number);
    else if (value->number > most)
        json_refuse(file, value, "\"%s\" is above %g", value->key, most);
    else
        return fabs(value->number);
    return otherwise;
}

double json_member_amount(struct json_file *file, const struct json *object, const char *key,
                          double otherwise)
{
    const struct json *value = json_expect(file, object, key, JSON_NUMBER, isnan(otherwise));
    return json_amount(file, value, isnan(otherwise) ? 1 : otherwise);
}

bool json_check_format(struct json_file *file, const struct json *root, const char *format,
                       int newest)
{
    struct json_file fresh = *file;
    fresh.failed = false;
    const struct json *name = json_expect(&fresh, root, "format", JSON_STRING, true);
    const struct json *version = json_expect(&fresh, root, "version", JSON_NUMBER, true);
    if (name && !same(name->string, format))
        json_refuse(&fresh, name, "its format is \"%s\", not \"%s\"", name->string, format);
    if (version && version->number > newest)
        json_refuse(&fresh, version,
                    "version %g is newer than this hetmap reads (%d); upgrade hetmap",
                    version->number, newest);
    else if (version && (version->number < 1 || version->number != floor(version->number)))
        json_refuse(&fresh, version, "there is no version %g", version->number);
    file->failed |= fresh.failed;
    return !fresh.failed;
}

const char *json_number(struct arena *arena, double value)
{
    locale_t before = uselocale(plain_locale());
    const char *text = arena_format(arena, "%.15g", value);
    if (strtod(text, NULL) != value)
        text = arena_format(arena, "%.17g", value);
    uselocale(before);
    return text;
}
