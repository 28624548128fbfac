/* Finding the objects and archives that a link's command names. */
#include "driver/stage.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAGIC_BYTES = 8 }; /* of an archive */

/* gcc's response files have a word to a line, with backslashes before spaces and quotes. */
strings with_responses(struct arena *arena, strings command)
{
    strings all = { 0 };
    vec_each (word, command) {
        struct text list = { .arena = arena };
        struct error ignored;
        if (word[0] != '@' || !file_is_regular(word + 1) || !file_read(word + 1, &list, &ignored))
            vec_push(arena, &all, word);
        for (char *line; (line = strsep(&list.data, "\n"));) {
            char *to = line;
            for (const char *from = line; *from; from++)
                *to++ = *(from += *from == '\\' && from[1]);
            *to = '\0';
            vec_push(arena, &all, line);
        }
    }
    return all;
}

static const char *find_archive(struct arena *arena, strings folders, const char *name)
{
    vec_each (folder, folders) {
        const char *path = name[0] == ':' ? arena_format(arena, "%s/%s", folder, name + 1)
                                          : arena_format(arena, "%s/lib%s.a", folder, name);
        if (file_is_regular(path))
            return path;
    }
    return NULL;
}

static bool has_magic(const char *path, const char *magic)
{
    char start[MAGIC_BYTES + 1] = "";
    FILE *file = fopen(path, "rb");
    bool found = file && fread(start, 1, MAGIC_BYTES, file) > 0 && starts_with(start, magic);
    if (file)
        fclose(file);
    return found;
}

/* A thin archive only names its members, in a table of lines that end with a slash. */
static void add_archive(struct arena *arena, const char *path, strings *archives)
{
    enum { HEADER_BYTES = 60, SIZE_AT = 48 };
    struct text text = { .arena = arena };
    struct error ignored;
    if (!has_magic(path, "!<thin>") || !file_read(path, &text, &ignored)) {
        vec_push(arena, archives, path);
        return;
    }
    size_t at = MAGIC_BYTES, bytes = 0;
    for (; at + HEADER_BYTES <= text.length; at += HEADER_BYTES + round_up(bytes, 2)) {
        bytes = MIN(strtoul(text.data + at + SIZE_AT, NULL, 10), text.length - at - HEADER_BYTES);
        if (starts_with(text.data + at, "// "))
            break;
    }
    char *names = at + HEADER_BYTES <= text.length
                      ? arena_copy(arena, text.data + at + HEADER_BYTES, bytes)
                      : NULL;
    for (const char *name; (name = strsep(&names, "\n")) && ends_with(name, "/");) {
        int folder = name[0] == '/' ? 0 : (int)(base_name(path) - path);
        vec_push(arena, archives,
                 arena_format(arena, "%.*s%.*s", folder, path, (int)strlen(name) - 1, name));
    }
}

/* Whether a function that an object defines may not be the one that is called by its name. */
static bool may_replace_functions(struct arena *arena, strings command)
{
    vec_each (word, command) {
        const char *option = word + strspn(word, "-");
        if (among(arena_copy(arena, option, strcspn(option, "=")),
                  "shared wrap defsym muldefs zmuldefs allow-multiple-definition start-lib"))
            return true;
    }
    return !strings_contain(&command, "-plugin"); /* without which -flto may hide its symbols */
}

strings link_inputs(struct arena *arena, strings command)
{
    strings objects = { 0 }, archives = { 0 }, folders = { 0 };
    vec_each (word, command)
        if (starts_with(word, "-L"))
            vec_push(arena, &folders,
                     word[2] || word_at + 1 == command.count ? word + 2
                                                             : command.items[word_at + 1]);
    for (int i = 1; i < command.count; i++) {
        const char *word = command.items[i];
        if (among(word, "-o -plugin -dynamic-linker -L")) {
            i++;
        } else if (starts_with(word, "-l")) {
            bool own = among(word + 2, "c m gcc gcc_s gcc_eh gomp pthread stdc++");
            const char *path = own ? NULL : find_archive(arena, folders, word + 2);
            if (path)
                add_archive(arena, path, &archives);
        } else if (word[0] != '-' && file_is_regular(word)) {
            if (has_magic(word, "!<"))
                add_archive(arena, word, &archives);
            else
                vec_push(arena, &objects, word);
        }
    }
    strings marked = may_replace_functions(arena, command) ? joined(arena, WORDS("--"), objects)
                                                           : joined(arena, objects, WORDS("--"));
    return joined(arena, marked, archives);
}
