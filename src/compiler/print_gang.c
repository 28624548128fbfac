/* Printing a gang's iterations in CUDA. A warp's gangs keep in step, so that one shuffle serves
 * all. */
#include "compiler/printer.h"

/* A long row would wait for memory in every trip, so members fetch several trips' terms together.
 * Each takes registers until its turn. */
enum { MOST_WAITING_TERMS = 8 };

/* Gangs beyond the end go through the motions of the last iteration, as shuffles need whole warps.
 */
void print_gang_axis(struct printer *p)
{
    print_line(p, "unsigned hm_lane = threadIdx.x %% %d;", HM_RT_GANG);
    print_line(p, "%s", p->dialect->keep_rolled);
    print_open(p,
               "for (long hm_gang = (%s) / %d; __any_sync(~0u, hm_gang < hm_count0); hm_gang += "
               "(%s) / %d)",
               p->dialect->thread[0], HM_RT_GANG, p->dialect->threads[0], HM_RT_GANG);
    print_line(p, "bool hm_idle = hm_gang >= hm_count0;");
    print_line(p, "long hm_index0 = hm_idle ? hm_count0 - 1 : hm_gang;");
}

static const char *from_member(struct printer *p, const char *value, const char *member)
{
    return arena_format(p->arena, "__shfl_sync(~0u, %s, %s, %d)", value, member, HM_RT_GANG);
}

bool print_relayed(struct printer *p, const struct stmt *stmt)
{
    for (int i = 0; p->gang && i < p->gang->relays.count; i++) {
        if (p->gang->relays.items[i].stmt != stmt)
            continue;
        vec_each (preparation, p->gang->relays.items[i].preparations)
            print_line(p, "hm_%s[hm_round] = (%s);", print_name(p, preparation->a->var),
                       print_expr(p, preparation->b));
        print_line(p, "hm_due%d[hm_round] = true;", i);
        return true;
    }
    return false;
}

static void open_count(struct printer *p, const char *counter, int count, bool unrolled)
{
    print_line(p, "%s", unrolled ? "#pragma unroll" : p->dialect->keep_rolled);
    print_open(p, "for (int %s = 0; %s < %d; %s++)", counter, counter, count, counter);
}

static void print_turns(struct printer *p, int rounds)
{
    open_count(p, "hm_round", rounds, true);
    vec_each (relay, p->gang->relays)
        vec_each (preparation, relay.preparations)
            print_line(p, "%s = hm_%s[hm_round];", print_declarator(p, preparation->a->var),
                       print_name(p, preparation->a->var));
    open_count(p, "hm_turn", HM_RT_GANG, rounds == 1); /* else compiling takes half as long again */
    vec_each (relay, p->gang->relays) {
        const char *name = print_name(p, relay.var);
        print_line(p, "if (hm_due%d[hm_round]) %s;", relay_at, print_expr(p, relay.update));
        print_line(p, "%s = %s;", name, from_member(p, name, "hm_turn"));
    }
    print_close(p);
    print_close(p);
}

/* While any of a warp's gangs `is_due`, each member of those takes so many trips at once. */
static void print_rounds(struct printer *p, int rounds, const char *is_due)
{
    const struct gang *gang = p->gang;
    print_open(p, "while (__any_sync(~0u, %s))", is_due);
    vec_each (relay, gang->relays) {
        print_line(p, "bool hm_due%d[%d] = { false };", relay_at, rounds);
        vec_each (preparation, relay.preparations)
            print_line(p, "%s hm_%s[%d];", print_type(p, preparation->type, NULL),
                       print_name(p, preparation->a->var), rounds);
    }
    print_open(p, "if (%s)", is_due);
    open_count(p, "hm_round", rounds, true);
    print_line(p, "%s = hm_row_start + hm_trip;", print_name(p, gang->counter));
    print_line(p, "hm_trip += %d;", HM_RT_GANG);
    print_body(p, gang->loop->body);
    print_close(p);
    print_close(p);
    if (gang->relays.count)
        print_turns(p, rounds);
    print_close(p);
}

static int rounds_at_once(const struct gang *gang)
{
    int terms = 0;
    vec_each (relay, gang->relays)
        terms += relay.preparations.count;
    return MOST_WAITING_TERMS / MAX(terms, 1);
}

static void print_row(struct printer *p)
{
    const struct gang *gang = p->gang;
    const struct expr *test = gang->loop->expr;
    const char *counter = print_name(p, gang->counter);
    int rounds = rounds_at_once(gang);
    if (gang->loop->start)
        print_line(p, "%s;", print_expr(p, gang->loop->start));
    print_line(p, "%s hm_row_start = %s;", print_type(p, gang->counter->type, NULL), counter);
    print_line(p,
               "unsigned long hm_trips = !hm_idle && %s ? (unsigned long)(%s) - (unsigned "
               "long)(%s)%s : 0;",
               print_expr(p, test), print_expr(p, test->b), print_expr(p, test->a),
               test->op == OP_LE ? " + 1" : "");
    print_line(p, "unsigned long hm_trip = hm_lane;");
    if (rounds > 1)
        print_rounds(
            p, rounds,
            arena_format(p->arena, "hm_trip - hm_lane + %d <= hm_trips", rounds * HM_RT_GANG));
    print_rounds(p, 1, "hm_trip < hm_trips");
    print_line(p, "%s = hm_row_start + hm_trips;", counter);
}

void print_gang_iteration(struct printer *p)
{
    print_body(p, p->gang->before);
    print_row(p);
    print_open(p, "if (hm_lane == 0 && !hm_idle)");
    print_iteration(p, p->gang->after);
    print_close(p);
}
