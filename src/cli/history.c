/* hetmap history: show what earlier runs measured, or forget it. */
#include "cli/machine.h"
#include "cli/options.h"
#include "history/learn.h"

#include <stdlib.h>

struct listing {
    const char *program; /* or NULL for all but calibration's */
    bool json, known;
    struct text out;
};

/* A loop's samples on one processor. */
static const char SUMMARY[] =
    "SELECT program, name, device, lanes, count(*), min(seconds), max(seconds), degree, "
    "       date(max(used), 'unixepoch', 'localtime') "
    "FROM samples LEFT JOIN curves USING (kernel, device, lanes) "
    "WHERE coalesce(program = ?, program != '" EXERCISE_NAME "') "
    "GROUP BY kernel, device, lanes ORDER BY program, name, device, lanes";

static void add_row(struct listing *listing, struct query *row, bool first)
{
    struct arena *arena = listing->out.arena;
    const char *program = query_text(row), *name = query_text(row), *device = query_text(row);
    long lanes = query_integer(row), sizes = query_integer(row);
    double least_s = query_real(row), most_s = query_real(row), degree = query_real(row);
    const char *used = query_text(row),
               *curve = degree >= 0 ? arena_format(arena, "%.0f", degree) : NULL;
    if (!(least_s > 0 && most_s < 1e100))
        least_s = most_s = 0;
    if (listing->json) {
        text_format(
            &listing->out,
            "%s\n  {\"program\": %s, \"name\": %s, \"device\": %s, \"units\": %ld, \"sizes\": %ld, "
            "\"least_s\": %.6g, \"most_s\": %.6g, \"degree\": %s, \"used\": %s}",
            first ? "" : ",", quote_json(arena, program), quote_json(arena, name),
            quote_json(arena, device), lanes, sizes, least_s, most_s, curve ? curve : "null",
            quote_json(arena, used));
        return;
    }
    if (first)
        text_format(&listing->out, "\n%-16s %-20s %5s %9s %9s %6s  %-10s  %5s  %s\n", "program",
                    "loop", "sizes", "shortest", "longest", "degree", "last run", "units",
                    "device");
    text_format(&listing->out, "%-16s %-20s %5ld %9s %9s %6s  %-10s  %5ld  %s\n",
                printable(arena, program), printable(arena, name), sizes,
                brief_seconds(arena, least_s), brief_seconds(arena, most_s), curve ? curve : "-",
                used, lanes, printable(arena, device));
}

static void list(struct store *store, void *context)
{
    struct listing *listing = context;
    struct text *out = &listing->out;
    const char *path = store_path(out->arena);
    if (listing->json)
        text_format(out, "{\"version\": 1, \"path\": %s, \"devices\": ",
                    path ? quote_json(out->arena, path) : "null");
    machine_describe(store, listing->json, out);
    text_add(out, listing->json ? ",\n \"kernels\": [" : "");
    int rows = 0;
    for (struct query *row = store_query(store, SUMMARY, "t", listing->program); query_next(row);)
        add_row(listing, row, rows++ == 0);
    if (listing->json)
        text_add(out, "]}\n");
    else if (rows == 0)
        text_format(out, "\nNo loops of %s have been timed.\n",
                    listing->program ? printable(out->arena, listing->program) : "your programs");
    else
        text_format(out, "\nIt is kept in %s.\n", path);
}

static void forget(struct store *store, void *context)
{
    struct listing *listing = context;
    listing->known = history_forget(store, listing->program);
}

static bool clear_program(struct arena *arena, struct listing *listing, struct error *error)
{
    struct device host = host_device();
    if (!store_use(arena, STORE_WRITE, forget, listing, error))
        return false;
    if (!listing->known)
        return fail(error, "the history has no program '%s'", printable(arena, listing->program));
    return learn_models(arena, &host, false, error);
}

static int run(struct arena *arena, strings arguments)
{
    struct listing listing = { .out = { .arena = arena } };
    const struct option options[] = { { "--json", .on = &listing.json }, { 0 } };
    struct syntax syntax = { &history_command, .options = options };
    strings words = { 0 };
    if (options_read(arena, syntax, arguments, &words) != EXIT_SUCCESS)
        return EXIT_USAGE;
    const char *action = words.count ? words.items[0] : "show";
    if (!same(action, "show") && !same(action, "clear") && !same(action, "score"))
        return usage_error(&history_command,
                           "unknown argument '%s'; a program's name follows show or clear", action);
    int most_words = same(action, "score") ? 1 : 2;
    if (words.count > most_words)
        return usage_error(&history_command, "unknown argument '%s'", words.items[most_words]);
    listing.program = words.count > 1 ? base_name(words.items[1]) : NULL;

    struct error error;
    bool done;
    if (same(action, "show"))
        done = store_use(arena, STORE_READ, list, &listing, &error);
    else if (same(action, "score"))
        done = history_score(listing.json, &listing.out, &error);
    else if (listing.program)
        done = clear_program(arena, &listing, &error);
    else
        done = store_remove(arena, &error);
    if (!done)
        return report(&error);
    fputs(text_string(&listing.out), stdout);
    return EXIT_SUCCESS;
}

const struct command history_command = {
    .name = "history",
    .summary = "show or clear what earlier runs measured; score the learnt models",
    .help = "usage: hetmap history [show [PROGRAM]] [--json]\n"
            "       hetmap history clear [PROGRAM]\n"
            "       hetmap history score [--json]\n\n"
            "  show    the devices, and each loop's times on each. Units are threads or\n"
            "          multiprocessors, and the degree is that of the loop's time curve\n"
            "  clear   forget one program; or everything, calibration included\n"
            "  score   for each program that has run on both the cpu and a device, train the\n"
            "          models without it, and see how well they choose for its loops\n\n"
            "HETMAP_HISTORY=0 makes a program neither read nor add to the history.\n\n"
            "example: hetmap history show solver\n",
    .run = run,
};
