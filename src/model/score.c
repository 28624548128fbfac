/* Training without some kernels, then choosing for them. */
#include "model/score.h"

struct models {
    struct predictor host, device;
    struct classifier classifier;
};

static samples without(struct arena *arena, samples all, contests held_out)
{
    samples rest = { 0 };
    vec_each (sample, all) {
        bool held = false;
        vec_each (contest, held_out)
            held |= contest.host.kernel == sample.kernel;
        if (!held)
            vec_push(arena, &rest, sample);
    }
    return rest;
}

static double predicted_s(const struct predictor *predictor, const struct sample *sample)
{
    return cost_seconds(predictor_cost(predictor, &sample->demand, sample->lanes));
}

static void judge(const struct models *models, const struct contest *contest, struct score *score)
{
    const struct sample *host = &contest->host, *device = &contest->device;
    struct predictor usual_host = predictor_default(PROCESSOR_HOST),
                     usual_device = predictor_default(models->device.kind);
    double host_s = predicted_s(&models->host, host),
           device_s = predicted_s(&models->device, device);
    double odds = classifier_odds(&models->classifier, &host->demand, host->lanes);
    const bool moves[CHOOSERS] = {
        [BY_BOTH] = classifier_advise(odds, host_s, device_s,
                                      predictors_error(&models->host, &models->device)) < host_s,
        [BY_PREDICTOR] = device_s < host_s,
        [BY_CLASSIFIER] = odds > 0,
        [BY_DEFAULTS] = predicted_s(&usual_device, device) < predicted_s(&usual_host, host),
        [ONLY_DEVICE] = true,
    };
    score->cases++;
    score->best_s += MIN(host->seconds, device->seconds);
    for (int chooser = 0; chooser < CHOOSERS; chooser++) {
        score->right[chooser] += moves[chooser] == (device->seconds < host->seconds);
        score->seconds[chooser] += moves[chooser] ? device->seconds : host->seconds;
    }
}

bool score_held_out(samples host, samples device, enum processor_kind kind, contests held_out,
                    struct score *score, struct error *error)
{
    struct arena arena = { 0 };
    struct models models;
    host = without(&arena, host, held_out);
    device = without(&arena, device, held_out);
    bool trained =
        predictor_train(PROCESSOR_HOST, host, &models.host, error) &&
        predictor_train(kind, device, &models.device, error) &&
        classifier_train(contests_between(&arena, host, device), &models.classifier, error);
    for (int i = 0; trained && i < held_out.count; i++)
        judge(&models, &held_out.items[i], score);
    arena_free(&arena);
    return trained;
}

void score_add(struct score *sum, const struct score *part)
{
    sum->cases += part->cases;
    sum->best_s += part->best_s;
    for (int chooser = 0; chooser < CHOOSERS; chooser++) {
        sum->right[chooser] += part->right[chooser];
        sum->seconds[chooser] += part->seconds[chooser];
    }
}
