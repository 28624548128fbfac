/* The model gives the first shares. From then on each side's own part corrects its times. */
#include "runtime/pairing.h"

#include "runtime/power.h"

#include <math.h>

/* Seams, with their second team and their pages, and waiting for the device. */
static const double USUAL_OVERHEAD_S = 0.2e-3;
/* Shares of the time: to gain for a tandem to begin, and to go on; and below which a side rests. */
static const double WORTH_BEGINNING = 0.12, WORTH_KEEPING = 0.04, LEAST_SHARE = 0.05;
/* Until a device has shown what the host's touches cost it, they are guessed. If the others' share
 * would be less than this, the policy will soon have the device show it. */
static const double LEAST_GUESSED_SHARE = 0.4;
/* A launch that may never come again cannot be corrected afterwards. */
static const double WORTH_ONCE_S = 0.02;
/* Moving a boundary moves data, so the last shares stand while they lose less than this. */
static const double STEADINESS = 1.02;
/* A tandem that lost is measured afresh when the loop has done this many times as much work. */
static const double RETRY_GROWTH = 8;
/* Only trying shows what other loops will pull back over a slow link. So sending the data to nodes
 * and back may take no more than this share of the loop's time, past and expected. */
static const double MOST_STAKE = 0.05;
/* The overhead takes in every misjudged share, so it needs more samples than the copies do. */
enum { TELLING_SAMPLES = 2, TELLING_OVERHEADS = 4 };

static double whole_s(const struct pairing *pairing, int place)
{
    return pairing->run_s[place] + pairing->moving_s[place];
}

double pairing_finish_s(const struct pairing *pairing, const double *shares)
{
    double seconds = 0;
    for (int place = HOST; place < place_count; place++)
        if (shares[place] > 0)
            seconds = MAX(seconds, copies_has(pairing->sides, place)
                                       ? shares[place] * whole_s(pairing, place)
                                       : INFINITY);
    return seconds;
}

void pairing_balance(struct pairing *pairing)
{
    double rate = 0;
    int least = copies_source(pairing->sides);
    for (int place = HOST; place < place_count; place++) {
        pairing->shares[place] =
            copies_has(pairing->sides, place) ? 1 / whole_s(pairing, place) : 0;
        rate += pairing->shares[place];
    }
    for (int place = HOST; place < place_count; place++)
        pairing->shares[place] /= rate;
    for (int place = HOST; place < place_count; place++)
        if (copies_has(pairing->sides, place) && pairing->shares[place] < pairing->shares[least])
            least = place;
    if (pairing->shares[least] < LEAST_SHARE) {
        pairing->sides &= ~copies_only(least);
        pairing_balance(pairing);
    }
}

void pairing_rest(struct loop *loop)
{
    loop->tandem = (struct tandem_state){ .launches = loop->tandem.launches,
                                          .host_shares = loop->tandem.host_shares,
                                          .resting_until_work = RETRY_GROWTH * loop->work + 1 };
}

void pairing_observe(struct loop *loop, const struct policy_launch *question, double work)
{
    struct tandem_state *state = &loop->tandem;
    if (state->last <= copies_only(HOST) || tandem_is_running(state))
        return;
    int place = copies_source(state->last);
    double moving_s = LEAST_S;
    for (int i = 0; i < question->use_count; i++)
        moving_s += question->uses[i].touched_s[place] + question->uses[i].buffer->touched_s[place];
    correction_add(&state->moving[place], (struct cost){ 0, MAX(work, 1) }, moving_s);
}

static double measured(const struct correction *seen, double amount, double otherwise)
{
    struct cost cost = { 0, amount };
    return seen->count < TELLING_SAMPLES
               ? otherwise
               : cost_seconds(cost_scaled(cost, correction_scale(seen, cost)));
}

static bool is_last_to_run(void)
{
    for (const struct loop *loop = loops_first(); loop; loop = loop->next)
        if (loop->identity && loop_is_to_come(loop))
            return false;
    return true;
}

/* A first launch pays for all its copies. Its results will be wanted by the loops that have yet to
 * run, on a device; or if there are none, by the host. Returns what no share makes smaller. */
static double price_first(const struct policy_launch *question, int place, struct pairing *pairing)
{
    double setup_s = 0;
    bool last = is_last_to_run();
    for (const struct policy_use *use = question->uses; use < question->uses + question->use_count;
         use++) {
        double copy_s =
            place == HOST ? use->fetch_s[HOST] : MIN(use->fetch_s[place], use->up_s[place]);
        setup_s += use->fetch_s[place] - copy_s;
        pairing->moving_s[place] += copy_s + (last && use->writes ? use->down_s[place] : 0);
        pairing->moving_s[HOST] += !last && use->writes ? use->up_s[place] : 0;
    }
    return setup_s;
}

/* What it costs to bring each side its part for the first time. */
static double entry_s(const struct policy_launch *question, const struct pairing *pairing)
{
    double seconds = 0;
    for (int i = 0; i < question->use_count; i++)
        for (int place = HOST; place < place_count; place++)
            seconds += pairing->shares[place] * question->uses[i].fetch_s[place];
    return seconds;
}

static double stake_s(const struct policy_launch *question, const struct pairing *pairing)
{
    double most_s = 0;
    for (int place = HOST + 1; place < place_count; place++) {
        double seconds = 0;
        for (int i = 0;
             places[place].remote && pairing->shares[place] > 0 && i < question->use_count; i++)
            seconds += 2 * question->uses[i].fetch_s[place];
        most_s = MAX(most_s, seconds);
    }
    return most_s;
}

static bool can_join(const struct policy_launch *question, int place, bool ready)
{
    const struct policy_option *option = &question->options[place];
    return place == HOST ||
           (option->possible && (!ready || option->wait_s == 0) &&
            (places[place].remote || place_processor(place)->predictor.kind == PROCESSOR_GPU));
}

struct pairing pairing_offer(struct loop *loop, const struct policy_launch *question,
                             const struct demand *demand, int threads, bool ready)
{
    static const struct pairing none;
    struct tandem_state *state = &loop->tandem;
    struct pairing pairing = none;
    bool running = tandem_is_running(state);
    double launches = loop_launches(loop);
    bool judged = state->overhead.count >= TELLING_OVERHEADS;
    double overhead_s = judged ? measured(&state->overhead, 1, 0) : USUAL_OVERHEAD_S,
           alone_s = INFINITY;
    if (loop->work < state->resting_until_work)
        return none;
    for (int place = HOST; place < place_count; place++) {
        if (!can_join(question, place, ready))
            continue;
        double touch_share = fmax(policy_touch_share(&loop->policy, place), 0), setup_s = 0;
        pairing.sides |= copies_only(place);
        pairing.run_s[place] = question->options[place].run_s;
        if (launches == 0)
            setup_s = price_first(question, place, &pairing);
        else if (place != HOST)
            pairing.moving_s[place] =
                measured(&state->moving[place], demand->work, touch_share * pairing.run_s[HOST]);
        pairing.guessed |= !running && (launches > 0 || question->ahead >= 1) && place != HOST &&
                           state->moving[place].count < TELLING_SAMPLES;
        overhead_s += setup_s;
        alone_s = MIN(alone_s, (whole_s(&pairing, place) + setup_s) *
                                   power_weight(loop, copies_only(place), threads));
        if (!timing_is_known(&loop->timings[place]))
            pairing.unproven = place;
    }
    pairing_balance(&pairing);
    if (running && pairing_finish_s(&pairing, state->shares) <=
                       STEADINESS * pairing_finish_s(&pairing, pairing.shares))
        memcpy(pairing.shares, state->shares, sizeof pairing.shares);
    pairing.unproven = copies_has(pairing.sides, pairing.unproven) ? pairing.unproven : HOST;
    pairing.gain_s = alone_s - (overhead_s + pairing_finish_s(&pairing, pairing.shares)) *
                                   power_weight(loop, pairing.sides, threads);

    bool worthwhile = pairing.gain_s >= (running ? WORTH_KEEPING : WORTH_BEGINNING) * alone_s;
    if (running && !worthwhile && judged)
        pairing_rest(loop);
    if (!worthwhile || running)
        return worthwhile ? pairing : none;
    for (int place = HOST + 1; pairing.guessed && launches > 0 && place < place_count; place++)
        if (1 - pairing.shares[place] < LEAST_GUESSED_SHARE)
            return none;
    if (launches > 0 &&
        stake_s(question, &pairing) > MOST_STAKE * alone_s * (launches + question->ahead))
        return none;
    bool pays = launches == 0 ? pairing.gain_s >= WORTH_ONCE_S
                              : !ready || pairing.gain_s * MAX(launches, question->ahead) >=
                                              entry_s(question, &pairing);
    return pays ? pairing : none;
}
