/* A farm's costs: fitting them to timings, and their file. */
#include "base/file.h"
#include "base/json.h"
#include "sim/farm.h"

#include <math.h>

#define FORMAT "hetmap-farm"
enum { VERSION = 1 };

const char *const section_names[SECTIONS] = { "prologue", "issue", "gp_work", "sp_work",
                                              "epilogue" };

double farm_serial_s(const struct farm_model *model)
{
    double seconds = 0;
    for (int section = 0; section < SECTIONS; section++)
        seconds += model->sections[section].seconds;
    return seconds;
}

/* Weighted for relative errors, as small pieces tell the serial part. */
void section_observe(struct line_sums *sums, double share, double seconds)
{
    static const double RESOLUTION_S = 1e-7;
    line_add(sums, share, seconds, 1 / pow(seconds + RESOLUTION_S, 2));
}

struct section_cost section_fit(const struct line_sums *sums, double least_s)
{
    struct line line;
    double serial_s = line_fit(sums, &line) ? line.intercept : 0;
    serial_s = MAX(MIN(serial_s, sums->mean_y), least_s);
    double divided_s = sums->weight > 0 ? MAX(sums->mean_y - serial_s, 0) / sums->mean_x : 0;
    double seconds = serial_s + divided_s;
    return (struct section_cost){ seconds, seconds > 0 ? divided_s / seconds : 1 };
}

static struct section_cost read_section(struct json_file *file, const struct json *section)
{
    struct section_cost cost = { json_member_amount(file, section, "seconds", JSON_REQUIRED),
                                 json_member_amount(file, section, "parallel", JSON_REQUIRED) };
    if (cost.parallel > 1)
        json_refuse(file, json_member(section, "parallel"),
                    "\"parallel\" is a share from 0 to 1, not %g", cost.parallel);
    return cost;
}

/* 0 if it is absent. */
static long read_count(struct json_file *file, const struct json *root, const char *key)
{
    double count = json_member_amount(file, root, key, 0);
    if (json_member(root, key) && (count < 1 || count != floor(count)))
        json_refuse(file, json_member(root, key), "\"%s\" must be a whole number above 0", key);
    return file->failed ? 0 : (long)MIN(count, 0x1p62);
}

static void read_farm(struct arena *arena, struct json_file *file, const struct json *root,
                      struct farm_model *model)
{
    const struct json *sections = json_expect(file, root, "sections", JSON_OBJECT, true);
    struct text known = { .arena = arena };
    for (int i = 0; i < SECTIONS; i++)
        text_join(&known, " ", section_names[i]);
    json_each (section, sections)
        if (!among(section->key, known.data))
            json_refuse(file, section, "there is no section \"%s\"; a farm has %s",
                        printable(arena, section->key), known.data);
    for (int i = 0; i < SECTIONS && !file->failed; i++) {
        const struct json *section =
            json_expect(file, sections, section_names[i], JSON_OBJECT, true);
        if (!section)
            continue;
        model->sections[i] = read_section(file, section);
        model->crowding[i] = json_member_amount(file, section, "crowding", 0);
        if (model->crowding[i] > 0 && !json_member(root, "cores"))
            json_refuse(file, section, "\"crowding\" needs the \"cores\" that it was measured on");
    }
    if (!(farm_serial_s(model) > 0))
        json_refuse(file, sections, "no section takes any time");
    model->items = read_count(file, root, "items");
    model->cores = read_count(file, root, "cores");
    model->overhead_s = json_member_amount(file, root, "overhead_s", 0);
}

bool farm_read(const char *path, struct farm_model *model, struct error *error)
{
    struct arena arena = { 0 };
    struct json_file file = json_file_at(path, error);
    struct farm_model found = { 0 };
    const struct json *root = json_read(&arena, &file, NULL);
    if (root && json_check_format(&file, root, FORMAT, VERSION))
        read_farm(&arena, &file, root, &found);
    arena_free(&arena);
    if (!file.failed)
        *model = found;
    return !file.failed;
}

static void write_farm(FILE *out, const void *context)
{
    const struct farm_model *model = context;
    struct arena arena = { 0 };
    fprintf(out, "{\n  \"format\": \"" FORMAT "\",\n  \"version\": %d,\n", VERSION);
    fprintf(out, "  \"items\": %ld,\n  \"cores\": %ld,\n", model->items, model->cores);
    fprintf(out, "  \"overhead_s\": %s,\n  \"sections\": {",
            json_number(&arena, model->overhead_s));
    for (int i = 0; i < SECTIONS; i++)
        fprintf(out, "%s\n    \"%s\": {\"seconds\": %s, \"parallel\": %s, \"crowding\": %s}",
                i ? "," : "", section_names[i], json_number(&arena, model->sections[i].seconds),
                json_number(&arena, model->sections[i].parallel),
                json_number(&arena, model->crowding[i]));
    fputs("\n  }\n}\n", out);
    arena_free(&arena);
}

bool farm_save(const char *path, const struct farm_model *model, struct error *error)
{
    return file_save(path, write_farm, model, error);
}
