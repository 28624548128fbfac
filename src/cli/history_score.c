/* hetmap history score: hold out each program in turn. */
#include "cli/cli.h"
#include "cli/machine.h"
#include "history/learn.h"
#include "model/score.h"

static const struct {
    const char *key, *label;
} choosers[CHOOSERS] = {
    [BY_BOTH] = { "both", "both models, as the runtime uses them" },
    [BY_PREDICTOR] = { "predictor", "the time predictors alone" },
    [BY_CLASSIFIER] = { "classifier", "the classifier alone" },
    [BY_DEFAULTS] = { "defaults", "the untrained predictors" },
    [ONLY_HOST] = { "cpu", "always the cpu" },
    [ONLY_DEVICE] = { "device", "always the device" },
};

struct program {
    const char *name;
    contests contests;
    struct score score;
};

struct examination {
    struct processor device;
    samples on_host, on_device;
    VEC(struct program) programs;
};
typedef VEC(struct examination) examinations;

static void read_examinations(struct store *store, void *context)
{
    struct arena *arena = store_arena(store);
    struct processor host = machine_host(store);
    processors devices = history_devices(store, host.key);
    vec_each (device, devices) {
        struct examination exam = {
            .device = device,
            .on_host = history_samples(store, host.key, NULL, TRAINING_SAMPLES),
            .on_device = history_samples(store, device.key, NULL, TRAINING_SAMPLES)
        };
        struct query *query = store_query(
            store,
            "SELECT DISTINCT program FROM samples WHERE device = ? AND program != '" EXERCISE_NAME
            "' ORDER BY program",
            "t", device.key);
        while (query_next(query)) {
            const char *name = query_text(query);
            contests own =
                contests_between(arena, history_samples(store, host.key, name, TRAINING_SAMPLES),
                                 history_samples(store, device.key, name, TRAINING_SAMPLES));
            if (own.count > 0)
                vec_push(arena, &exam.programs, (struct program){ .name = name, .contests = own });
        }
        if (exam.programs.count > 0)
            vec_push(arena, (examinations *)context, exam);
    }
}

static void add_text(const struct examination *exam, const struct score *all, struct text *out)
{
    text_format(out, "%scpu or %s, for a launch with its data in place\n\n%-38s %6s %6s %16s\n",
                out->length ? "\n" : "", printable(out->arena, exam->device.name), "held out",
                "cases", "right", "time over best");
    vec_each (program, exam->programs)
        text_format(out, "%-38s %6d %6d %16.2f\n", printable(out->arena, program.name),
                    program.score.cases, program.score.right[BY_BOTH],
                    program.score.seconds[BY_BOTH] / program.score.best_s);
    text_add(out, "\nall, chosen by\n");
    for (int chooser = 0; chooser < CHOOSERS; chooser++)
        text_format(out, "%-38s %6d %5.0f%% %16.2f\n", choosers[chooser].label, all->cases,
                    100.0 * all->right[chooser] / all->cases, all->seconds[chooser] / all->best_s);
}

static const char *score_json(struct arena *arena, const struct score *score)
{
    struct text out = { .arena = arena };
    text_format(&out, "\"cases\": %d, \"best_s\": %.6g", score->cases, score->best_s);
    for (int chooser = 0; chooser < CHOOSERS; chooser++)
        text_format(&out, ", \"%s\": {\"right\": %d, \"seconds\": %.6g}", choosers[chooser].key,
                    score->right[chooser], score->seconds[chooser]);
    return out.data;
}

static void add_json(const struct examination *exam, const struct score *all, struct text *out)
{
    struct arena *arena = out->arena;
    text_format(out, "\n {\"name\": %s, %s, \"programs\": [", quote_json(arena, exam->device.name),
                score_json(arena, all));
    vec_each (program, exam->programs)
        text_format(out, "%s\n  {\"name\": %s, %s}", program_at ? "," : "",
                    quote_json(arena, program.name), score_json(arena, &program.score));
    text_add(out, "]}");
}

bool history_score(bool json, struct text *out, struct error *error)
{
    examinations all = { 0 };
    if (!store_use(out->arena, STORE_READ, read_examinations, &all, error))
        return false;
    if (all.count == 0)
        return fail(error, "no loop has been timed at one size on both the cpu and a device; run a "
                           "program with 'hetmap run --device cpu', and again with another device");
    text_add(out, json ? "{\"version\": 1, \"devices\": [" : "");
    vec_each (exam, all) {
        struct score sum = { 0 };
        for (struct program *program = exam.programs.items;
             program < exam.programs.items + exam.programs.count; program++) {
            if (!score_held_out(exam.on_host, exam.on_device, exam.device.predictor.kind,
                                program->contests, &program->score, error))
                return false;
            score_add(&sum, &program->score);
        }
        text_add(out, json && exam_at ? "," : "");
        (json ? add_json : add_text)(&exam, &sum, out);
    }
    text_add(out, json ? "]}\n" : "");
    return true;
}
