/* Printing a gang's iterations in CUDA. A warp's gangs keep in step, so that one shuffle serves
 * all. A launch would wait for its longest rows, so the whole warp takes each of those. */
#include "compiler/printer.h"

enum {
    WARP = 32,
    LONG_TRIPS = 8192, /* a gang needs about half a millisecond for these */
    /* Members fetch several trips' terms together, rather than wait for memory in every trip. Each
     * takes registers until its turn. */
    MOST_WAITING_TERMS = 8,
};

bool print_relayed(struct printer *p, const struct stmt *stmt)
{
    for (int i = 0; p->gang && i < p->gang->relays.count; i++) {
        if (p->gang->relays.items[i].stmt != stmt)
            continue;
        vec_each (preparation, p->gang->relays.items[i].preparations)
            print_line(p, "hm_%s[hm_round] = (%s);", print_name(p, preparation->a->var),
                       print_expr(p, preparation->b));
        print_line(p, "hm_due%d |= 1 << hm_round;", i);
        return true;
    }
    return false;
}

static void open_count(struct printer *p, const char *counter, int count, int unrolled)
{
    print_line(p, "#pragma unroll %d", unrolled);
    print_open(p, "for (int %s = 0; %s < %d; %s++)", counter, counter, count, counter);
}

/* A gang passes the total on, which takes fewest shuffles. A warp passes the terms round instead,
 * so that no shuffle waits for the total. */
static void print_turn(struct printer *p, struct relay relay, int index, int width)
{
    const char *total = print_name(p, relay.var);
    vec_each (preparation, relay.preparations)
        print_line(p,
                   width == WARP ? "%s = __shfl_sync(~0u, hm_%s[0], hm_turn);" : "%s = hm_%s[0];",
                   print_declarator(p, preparation->a->var), print_name(p, preparation->a->var));
    print_line(p, "if (%s%d%s & 1) %s;", width == WARP ? "hm_dues" : "hm_due", index,
               width == WARP ? " >> hm_turn" : "", print_expr(p, relay.update));
    if (width < WARP)
        print_line(p, "%s = __shfl_sync(~0u, %s, hm_turn, %d);", total, total, width);
}

/* Terms move up after each round. Unrolling the rounds instead would double the time to compile. */
static void print_turns(struct printer *p, int width, int rounds)
{
    struct text dues = { .arena = p->arena };
    for (int i = 0; i < p->gang->relays.count; i++)
        text_join(&dues, " | ", arena_format(p->arena, "hm_due%d", i));
    print_open(p, "while (__any_sync(~0u, %s))", dues.data);
    for (int i = 0; width == WARP && i < p->gang->relays.count; i++)
        print_line(p, "unsigned hm_dues%d = __ballot_sync(~0u, hm_due%d & 1);", i, i);
    open_count(p, "hm_turn", width, HM_RT_GANG);
    vec_each (relay, p->gang->relays)
        print_turn(p, relay, relay_at, width);
    print_close(p);
    vec_each (relay, p->gang->relays) {
        print_line(p, "hm_due%d >>= 1;", relay_at);
        open_count(p, "hm_next", rounds - 1, rounds);
        vec_each (preparation, relay.preparations) {
            const char *name = print_name(p, preparation->a->var);
            print_line(p, "hm_%s[hm_next] = hm_%s[hm_next + 1];", name, name);
        }
        print_close(p);
    }
    print_close(p);
}

static int rounds_at_once(const struct gang *gang)
{
    int terms = 0;
    vec_each (relay, gang->relays)
        terms += relay.preparations.count;
    return MAX(MOST_WAITING_TERMS / MAX(terms, 1), 1);
}

/* A warp goes round until its longest row has ended. A bit of `hm_due` stands for each round. */
static void print_trips(struct printer *p, int width)
{
    const struct gang *gang = p->gang;
    int rounds = rounds_at_once(gang);
    print_open(
        p, "for (unsigned long hm_trip = threadIdx.x %% %d; __any_sync(~0u, hm_trip < hm_trips);)",
        width);
    vec_each (relay, gang->relays) {
        print_line(p, "unsigned hm_due%d = 0;", relay_at);
        vec_each (preparation, relay.preparations)
            print_line(p, "%s hm_%s[%d] = { 0 };", print_type(p, preparation->type, NULL),
                       print_name(p, preparation->a->var), rounds);
    }
    open_count(p, "hm_round", rounds, rounds);
    print_open(p, "if (hm_trip < hm_trips)");
    print_line(p, "%s = hm_row_start + hm_trip;", print_name(p, gang->counter));
    print_line(p, "hm_trip += %d;", width);
    print_body(p, gang->loop->body);
    print_close(p);
    print_close(p);
    if (gang->relays.count)
        print_turns(p, width, rounds);
    print_close(p);
}

/* As far as the number of trips. */
static void print_row_start(struct printer *p)
{
    const struct gang *gang = p->gang;
    const struct expr *test = gang->loop->expr;
    print_iteration_start(p);
    print_body(p, gang->before);
    if (gang->loop->start)
        print_line(p, "%s;", print_expr(p, gang->loop->start));
    print_line(p, "%s hm_row_start = %s;", print_type(p, gang->counter->type, NULL),
               print_name(p, gang->counter));
    print_line(p, "unsigned long hm_trips = %s ? (unsigned long)(%s) - (unsigned long)(%s)%s : 0;",
               print_expr(p, test), print_expr(p, test->b), print_expr(p, test->a),
               test->op == OP_LE ? " + 1" : "");
}

static void print_row(struct printer *p, int width, const char *concludes)
{
    print_trips(p, width);
    print_line(p, "%s = hm_row_start + hm_trips;", print_name(p, p->gang->counter));
    print_open(p, "if (%s)", concludes);
    print_iteration(p, p->gang->after);
    print_close(p);
}

/* Gangs beyond the end go through the motions of the last row, as shuffles need whole warps. */
void print_gangs(struct printer *p)
{
    print_line(p, "%s", p->dialect->keep_rolled);
    print_open(p,
               "for (long hm_gang = (%s) / %d; __any_sync(~0u, hm_gang < hm_count0); "
               "hm_gang += (%s) / %d)",
               p->dialect->thread[0], HM_RT_GANG, p->dialect->threads[0], HM_RT_GANG);
    print_line(p, "unsigned hm_long;");
    print_open(p, "%s", "");
    print_line(p, "long hm_index0 = hm_gang < hm_count0 ? hm_gang : hm_count0 - 1;");
    print_row_start(p);
    print_line(p, "bool hm_leads = threadIdx.x %% %d == 0 && hm_gang < hm_count0;", HM_RT_GANG);
    print_line(p, "hm_long = __ballot_sync(~0u, hm_leads && hm_trips >= %d);", LONG_TRIPS);
    print_line(p, "if (hm_gang >= hm_count0 || hm_trips >= %d) hm_trips = hm_leads = 0;",
               LONG_TRIPS);
    print_row(p, HM_RT_GANG, "hm_leads");
    print_close(p);

    print_open(p, "for (; hm_long; hm_long &= hm_long - 1)");
    print_line(p, "long hm_index0 = __shfl_sync(~0u, hm_gang, __ffs(hm_long) - 1);");
    print_row_start(p);
    print_row(p, WARP, arena_format(p->arena, "threadIdx.x %% %d == 0", WARP));
    print_close(p);
    print_close(p);
}
