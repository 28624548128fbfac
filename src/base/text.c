/* Growing strings and quoting. */
#include "base/text.h"

void text_append(struct text *text, const char *start, size_t length)
{
    if (!text->data || text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 32;
        text->data =
            memcpy(arena_allocate(text->arena, text->capacity), text_string(text), text->length);
    }
    memcpy(text->data + text->length, start, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add(text, arena_vformat(text->arena, format, arguments));
    va_end(arguments);
}

void text_join(struct text *text, const char *separator, const char *item)
{
    if (text->length)
        text_add(text, separator);
    text_add(text, item);
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

const char *quote_c(struct arena *arena, const char *string)
{
    struct text out = { .arena = arena };
    text_add(&out, "\"");
    for (const char *at = string; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '\n')
            text_add(&out, "\\n");
        else if (byte == '"' || byte == '\\' || (byte == '?' && at[1] == '?'))
            text_format(&out, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            text_format(&out, "\\%03o", byte);
        else
            text_append(&out, at, 1);
    }
    text_add(&out, "\"");
    return out.data;
}

/* The length of the UTF-8 character at `at`, or 0 if there is none. */
static size_t character_bytes(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t bytes = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < bytes; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return bytes;
}

const char *quote_json(struct arena *arena, const char *string)
{
    struct text out = { .arena = arena };
    text_add(&out, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        size_t bytes = character_bytes(at);
        if (*at == '"' || *at == '\\')
            text_format(&out, "\\%c", *at);
        else if (*at < ' ' || bytes == 0) /* a stray byte is read as Latin-1 */
            text_format(&out, "\\u%04x", *at);
        else
            text_append(&out, (const char *)at, bytes);
        at += bytes ? bytes : 1;
    }
    text_add(&out, "\"");
    return out.data;
}

uint64_t hash_bytes(const void *data, size_t bytes)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return hash;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && same(string + length - tail, suffix);
}

bool among(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

strings split_words(struct arena *arena, const char *text, const char *separators)
{
    strings words = { 0 };
    for (char *rest = arena_format(arena, "%s", text), *word; (word = strsep(&rest, separators));)
        if (*word)
            vec_push(arena, &words, word);
    return words;
}

bool strings_contain(const strings *list, const char *string)
{
    vec_each (item, *list)
        if (same(item, string))
            return true;
    return false;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *printable(struct arena *arena, const char *name)
{
    char *copy = arena_format(arena, "%s", name);
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return copy;
}
