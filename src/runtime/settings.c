/* Reading the settings from the environment. An empty variable is an unset one. */
#include "runtime/settings.h"

#include "base/file.h"
#include "base/numeral.h"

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

static bool read_nodes(struct arena *arena, struct node_settings *nodes, struct error *error)
{
    static const double LONGEST_PATIENCE_S = 86400;
    const char *count = word(arena, "HETMAP_NODES", "0");
    const char *patience = word(arena, "HETMAP_NODE_TIMEOUT", "30");
    nodes->count = count[0] - '0';
    if (count[1] || nodes->count < 0 || nodes->count > MOST_NODES)
        return fail(error, "--nodes (HETMAP_NODES) takes a number from 0 to %d, not '%s'",
                    MOST_NODES, count);
    return (numeral_read(patience, '.', &nodes->patience_s) && nodes->patience_s >= 1 &&
            nodes->patience_s <= LONGEST_PATIENCE_S) ||
           fail(error, "HETMAP_NODE_TIMEOUT must be from 1 to %g seconds, not '%s'",
                LONGEST_PATIENCE_S, patience);
}

/* Nodes stand beside the GPU, which need not exist. */
static void add_nodes(struct arena *arena, struct settings *settings)
{
    settings->devices.count = 0;
    for (int number = 1; number <= settings->nodes.count; number++)
        vec_push(arena, &settings->devices, arena_format(arena, "node%d", number));
    if (gpu_may_exist() && settings->devices.count < MOST_PLACES - 1)
        vec_push(arena, &settings->devices, "auto");
}

static bool read_devices(struct arena *arena, struct settings *settings, struct error *error)
{
    char *list = word(arena, "HETMAP_DEVICE", "auto");
    settings->forced = !strchr(list, ',') && !same(list, "auto");
    bool automatic = same(list, "auto");
    for (const char *name; (name = strsep(&list, ","));)
        if (*name && !same(name, "cpu") && !strings_contain(&settings->devices, name))
            vec_push(arena, &settings->devices, name);
    vec_each (name, settings->devices)
        if (node_number(name) > settings->nodes.count)
            return fail(error, "there is no device '%s'; it needs --nodes %d", name,
                        node_number(name));
    if (automatic && settings->nodes.count > 0)
        add_nodes(arena, settings);
    settings->required_devices = settings->devices.count;
    return settings->devices.count < MOST_PLACES ||
           fail(error, "HETMAP_DEVICE names more than %d devices", MOST_PLACES - 1);
}

static bool read_goal(struct arena *arena, struct settings *settings, struct error *error)
{
    const char *objective = word(arena, "HETMAP_OBJECTIVE", "time");
    const char *cap = word(arena, "HETMAP_POWER_CAP", ""),
               *cpu = word(arena, "HETMAP_CPU_WATTS", "");
    if (!objective_parse(objective, &settings->goal.objective))
        return fail(error, "HETMAP_OBJECTIVE must be " OBJECTIVE_CHOICES ", not '%s'", objective);
    if (*cap && !goal_parse_cap(cap, &settings->goal))
        return fail(error, "HETMAP_POWER_CAP must be a number of watts, not '%s'", cap);
    settings->cpu_power_given = *cpu;
    return !*cpu || cpu_power_parse(cpu, &settings->cpu_power, error);
}

static bool read_share(struct arena *arena, struct settings *settings, struct error *error)
{
    const char *share = word(arena, "HETMAP_SHARE", "auto");
    settings->share = same(share, "off") ? 0 : __builtin_nan("");
    if (same(share, "auto") || same(share, "off"))
        return true;
    if (!numeral_read(share, '.', &settings->share) ||
        !(settings->share > 0 && settings->share < 1))
        return fail(
            error,
            "--share (HETMAP_SHARE) takes auto, off, or a number above 0 and below 1, not '%s'",
            share);
    if (!settings->forced || settings->devices.count != 1)
        return fail(error, "a share of %s needs one device to take it, as with --device cuda",
                    share);
    return (settings->protect && !settings->verify && !settings->record &&
            !settings->goal.capped) ||
           fail(error,
                "no launch is shared with --verify, --record, --power-cap or HETMAP_PROTECT=0");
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
    return read_nodes(arena, &settings->nodes, error) && read_devices(arena, settings, error) &&
           read_goal(arena, settings, error) &&
           read_switch(arena, "HETMAP_VERIFY", "0", &settings->verify, error) &&
           read_switch(arena, "HETMAP_HISTORY", "1", &settings->history, error) &&
           read_switch(arena, "HETMAP_PROTECT", "1", &settings->protect, error) &&
           read_share(arena, settings, error);
}
