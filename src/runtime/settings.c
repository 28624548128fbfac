/* Reading the settings from the environment. An empty variable is an unset one. */
#include "runtime/settings.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>

/* In lower case and without spaces. */
static char *word(struct arena *arena, const char *variable, const char *otherwise)
{
    const char *value = secure_getenv(variable);
    struct text plain = { .arena = arena };
    for (; value && *value; value++)
        if (!isspace((unsigned char)*value))
            text_format(&plain, "%c", tolower((unsigned char)*value));
    return plain.length ? plain.data : arena_format(arena, "%s", otherwise);
}

static bool read_switch(struct arena *arena, const char *variable, const char *otherwise, bool *on,
                        struct error *error)
{
    const char *value = word(arena, variable, otherwise);
    *on = among(value, "1 yes on true");
    return *on || among(value, "0 no off false") ||
           fail(error, "%s must be 0 or 1, not '%s'", variable, value);
}

static bool read_devices(struct arena *arena, struct settings *settings, struct error *error)
{
    char *list = word(arena, "HETMAP_DEVICE", "auto");
    settings->forced = !strchr(list, ',') && !same(list, "auto");
    for (const char *name; (name = strsep(&list, ","));)
        if (*name && !same(name, "cpu") && !strings_contain(&settings->devices, name))
            vec_push(arena, &settings->devices, name);
    settings->required_devices = settings->devices.count;
    return settings->devices.count < MOST_PLACES ||
           fail(error, "HETMAP_DEVICE names more than %d devices", MOST_PLACES - 1);
}

static const char *path(struct arena *arena, const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value ? path_absolute(arena, value) : NULL;
}

bool settings_read(struct arena *arena, struct settings *settings, struct error *error)
{
    const char *limit = secure_getenv(RECORD_LIMIT_VARIABLE);
    *settings =
        (struct settings){ .stats = path(arena, "HETMAP_STATS"),
                           .record = path(arena, "HETMAP_RECORD"),
                           .plan = path(arena, "HETMAP_PLAN"),
                           .record_limit_s = limit ? 1e-3 * (double)strtol(limit, NULL, 10) : 0 };
    return read_devices(arena, settings, error) &&
           read_switch(arena, "HETMAP_VERIFY", "0", &settings->verify, error) &&
           read_switch(arena, "HETMAP_HISTORY", "1", &settings->history, error) &&
           read_switch(arena, "HETMAP_PROTECT", "1", &settings->protect, error);
}
