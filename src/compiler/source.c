/* Scanning and editing gcc's preprocessed output. */
#include "compiler/source.h"

#include <ctype.h>
#include <stdlib.h>

static size_t line_end(const char *text, size_t offset)
{
    return offset + strcspn(text + offset, "\n");
}

/* Reads `# LINE "FILE" FLAGS`. */
static void read_marker(struct source *source, const char *line, size_t next_line)
{
    char *at;
    struct marker marker = { .offset = next_line };
    marker.place.line = (int)strtol(line + 1, &at, 10);
    if (!starts_with(at, " \""))
        return;
    struct text name = { .arena = source->arena };
    for (at += 2; *at && *at != '"' && *at != '\n'; at++) {
        bool escaped = *at == '\\' && at[1];
        at += escaped;
        text_append(&name, escaped && *at == 'n' ? "\n" : at, 1);
    }
    marker.place.file = text_string(&name);
    marker.system = memchr(at, '3', strcspn(at, "\n")) != NULL;
    vec_push(source->arena, &source->markers, marker);
}

static void read_pragma(struct source *source, struct extent line)
{
    const char *words = source->text + line.start + strlen("#pragma ");
    if (starts_with(words, "omp "))
        vec_push(source->arena, &source->directives, line);
    if (starts_with(words, "weak "))
        vec_push(source->arena, &source->weak_names,
                 arena_copy(source->arena, words + 5, strcspn(words + 5, " =\n")));
    bool in_system_header = source->markers.items[source->markers.count - 1].system;
    source->retargets |= !in_system_header &&
                         (starts_with(words, "GCC target") || starts_with(words, "GCC optimize"));
    /* Packing changes layouts. Other pragmas would only make libclang hide loops. */
    if (!starts_with(words, "pack"))
        memset(source->plain + line.start, ' ', line.end - line.start);
}

static void read_macro(struct source *source, struct extent line, bool keep)
{
    const char *file = source->markers.items[source->markers.count - 1].place.file;
    size_t name = line.start + strlen("#define ");
    if (file[0] == '<' && source->text[line.start + 1] == 'd')
        vec_push(source->arena, &source->predefined,
                 arena_copy(source->arena, source->text + name, line.end - name));
    memset(source->plain + line.start, ' ', line.end - line.start);
    if (!keep)
        memset(source->text + line.start, ' ', line.end - line.start);
}

static bool at_directive(const char *text, size_t offset)
{
    return text[offset] == '#' && (offset == 0 || text[offset - 1] == '\n');
}

/* The offset after the literal, directive line or single character at `offset`. */
static size_t skip_item(const char *text, size_t offset)
{
    if (at_directive(text, offset))
        return line_end(text, offset);
    char quote = text[offset++];
    if (quote != '"' && quote != '\'')
        return offset;
    while (text[offset] && text[offset] != quote && text[offset] != '\n')
        offset += text[offset] == '\\' && text[offset + 1] ? 2 : 1;
    return offset + (text[offset] == quote);
}

size_t source_find(const struct source *source, size_t offset, const char *stops)
{
    const char *text = source->plain;
    for (int depth = 0; text[offset]; offset = skip_item(text, offset)) {
        if (depth == 0 && strchr(stops, text[offset]))
            break;
        depth += strchr("([{", text[offset]) ? 1 : strchr(")]}", text[offset]) ? -1 : 0;
    }
    return offset;
}

size_t source_skip_space(const struct source *source, size_t offset)
{
    while (isspace((unsigned char)source->plain[offset]) || at_directive(source->plain, offset))
        offset = skip_item(source->plain, offset);
    return offset;
}

/* gcc's vector intrinsics are thousands of inline functions made of builtins that libclang lacks.
 * As bare declarations they parse fifteen times faster. */
static void blank_function_bodies(struct source *source, struct extent part)
{
    char *text = source->plain, last = 0;
    for (size_t at = part.start; at < part.end; at = skip_item(text, at)) {
        if (text[at] == '{' && last == ')') {
            size_t close = source_find(source, at + 1, "}");
            if (close >= part.end)
                return;
            for (size_t inside = at; inside <= close; inside++)
                text[inside] = text[inside] == '\n' ? '\n' : ' ';
            text[at] = ';';
        }
        if (!isspace((unsigned char)text[at]) && !at_directive(text, at))
            last = text[at];
    }
}

struct source *source_scan(struct arena *arena, const char *path, const struct text *text,
                           bool keep_macros)
{
    char *data = arena_copy(arena, text_string(text), text->length);
    struct source *source =
        NEW(arena, struct source, .arena = arena, .text = data, .length = text->length,
            .first_code = text->length, .plain = arena_copy(arena, data, text->length));
    vec_push(arena, &source->markers, (struct marker){ .place = { path, 1 } });
    for (size_t start = 0, end; start < source->length; start = end + 1) {
        end = line_end(data, start);
        vec_push(arena, &source->line_starts, start);
        if (starts_with(data + start, "# ") && isdigit((unsigned char)data[start + 2]))
            read_marker(source, data + start, end + 1);
        else
            source->first_code = MIN(source->first_code, start);
        if (starts_with(data + start, "#pragma "))
            read_pragma(source, (struct extent){ start, end });
        else if (starts_with(data + start, "#define ") || starts_with(data + start, "#undef "))
            read_macro(source, (struct extent){ start, end }, keep_macros);
    }
    for (int i = 0; i + 1 < source->markers.count; i++) {
        const struct marker *marker = &source->markers.items[i];
        if (marker->system && ends_with(marker->place.file, "intrin.h"))
            blank_function_bodies(source, (struct extent){ marker[0].offset, marker[1].offset });
    }
    return source;
}

/* The index of the last item whose leading size_t is at most `offset`. */
static int last_at_or_before(const void *items, int count, size_t item_bytes, size_t offset)
{
    int low = 0;
    for (int high = count; high - low > 1;) {
        int middle = low + (high - low) / 2;
        size_t start;
        memcpy(&start, (const char *)items + (size_t)middle * item_bytes, sizeof start);
        if (start <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static const struct marker *marker_before(const struct source *source, size_t offset)
{
    const struct marker *all = source->markers.items;
    return all + last_at_or_before(all, source->markers.count, sizeof *all, offset);
}

static int line_index(const struct source *source, size_t offset)
{
    return last_at_or_before(source->line_starts.items, source->line_starts.count, sizeof offset,
                             offset);
}

struct place source_place(const struct source *source, size_t offset)
{
    const struct marker *marker = marker_before(source, offset);
    int below = line_index(source, offset) - line_index(source, marker->offset);
    return (struct place){ marker->place.file, marker->place.line + below };
}

bool source_in_system_header(const struct source *source, size_t offset)
{
    return offset < source->length && marker_before(source, offset)->system;
}

const char *source_code(const struct source *source, struct extent extent)
{
    struct text code = { .arena = source->arena };
    for (size_t at = extent.start, next; at < extent.end; at = next) {
        next = source_skip_space(source, at);
        if (next > at) {
            text_add(&code, " ");
        } else {
            next = MIN(skip_item(source->plain, at), extent.end);
            text_append(&code, source->plain + at, next - at);
        }
    }
    return text_string(&code);
}

const char *source_marker(const struct source *source, size_t offset)
{
    struct place place = source_place(source, offset);
    return arena_format(source->arena, "\n# %d %s\n", place.line,
                        quote_c(source->arena, place.file));
}

void source_replace(struct source *source, struct extent extent, const char *text)
{
    vec_push(source->arena, &source->edits, (struct edit){ extent, text, source->edits.count });
}

void source_insert(struct source *source, size_t offset, const char *text)
{
    source_replace(source, (struct extent){ offset, offset }, text);
}

static int by_position(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    if (a->extent.start != b->extent.start)
        return a->extent.start < b->extent.start ? -1 : 1;
    if (a->extent.end != b->extent.end)
        return a->extent.end < b->extent.end ? -1 : 1;
    return a->order - b->order;
}

void source_write_edited(struct source *source, struct text *out)
{
    if (source->edits.count)
        qsort(source->edits.items, (size_t)source->edits.count, sizeof(struct edit), by_position);
    size_t done = 0;
    vec_each (edit, source->edits) {
        text_append(out, source->text + done, edit.extent.start - done);
        text_add(out, edit.text);
        done = edit.extent.end;
        if (strchr(edit.text, '\n') ||
            memchr(source->text + edit.extent.start, '\n', done - edit.extent.start))
            text_add(out, source_marker(source, done));
    }
    text_append(out, source->text + done, source->length - done);
}
