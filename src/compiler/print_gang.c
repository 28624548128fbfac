/* Printing a gang's iterations in CUDA. A warp's gangs keep in step, so that one shuffle serves
 * all. */
#include "compiler/printer.h"

void print_gang_axis(struct printer *p)
{
    print_line(p, "unsigned hm_warp = ~0u, hm_lane = threadIdx.x %% %d;", HM_RT_GANG);
    print_line(p, "%s", p->dialect->keep_rolled);
    print_open(p, "for (long hm_index0 = (%s) / %d;; hm_index0 += (%s) / %d)",
               p->dialect->thread[0], HM_RT_GANG, p->dialect->threads[0], HM_RT_GANG);
    print_line(p, "hm_warp = __ballot_sync(hm_warp, hm_index0 < hm_count0);");
    print_line(p, "if (hm_index0 >= hm_count0) break;");
}

static const char *from_member(struct printer *p, const char *value, const char *member)
{
    return arena_format(p->arena, "__shfl_sync(hm_warp, %s, %s, %d)", value, member, HM_RT_GANG);
}

bool print_relayed(struct printer *p, const struct stmt *stmt)
{
    for (int i = 0; p->gang && i < p->gang->relays.count; i++) {
        if (p->gang->relays.items[i].stmt != stmt)
            continue;
        vec_each (preparation, p->gang->relays.items[i].preparations)
            print_line(p, "%s;", print_expr(p, preparation));
        print_line(p, "hm_due%d = true;", i);
        return true;
    }
    return false;
}

static void print_turns(struct printer *p)
{
    print_line(p, "#pragma unroll");
    print_open(p, "for (int hm_turn = 0; hm_turn < %d; hm_turn++)", HM_RT_GANG);
    vec_each (relay, p->gang->relays) {
        const char *name = print_name(p, relay.var);
        print_line(p, "if (hm_due%d) %s;", relay_at, print_expr(p, relay.update));
        print_line(p, "%s = %s;", name, from_member(p, name, "hm_turn"));
    }
    print_close(p);
}

/* A warp goes round until its longest row has ended. */
static void print_row(struct printer *p)
{
    const struct gang *gang = p->gang;
    const struct expr *test = gang->loop->expr;
    const char *counter = print_name(p, gang->counter);
    if (gang->loop->start)
        print_line(p, "%s;", print_expr(p, gang->loop->start));
    print_line(p, "%s hm_row_start = %s;", print_type(p, gang->counter->type, NULL), counter);
    print_line(p, "unsigned long hm_trips = %s ? (unsigned long)(%s) - (unsigned long)(%s)%s : 0;",
               print_expr(p, test), print_expr(p, test->b), print_expr(p, test->a),
               test->op == OP_LE ? " + 1" : "");
    print_open(p,
               "for (unsigned long hm_trip = hm_lane; __any_sync(hm_warp, hm_trip < hm_trips); "
               "hm_trip += %d)",
               HM_RT_GANG);
    vec_each (relay, gang->relays) {
        print_line(p, "bool hm_due%d = false;", relay_at);
        vec_each (preparation, relay.preparations)
            print_declaration(p, preparation->a->var, false);
    }
    print_open(p, "if (hm_trip < hm_trips)");
    print_line(p, "%s = hm_row_start + hm_trip;", counter);
    print_iteration(p, gang->loop->body);
    print_close(p);
    if (gang->relays.count)
        print_turns(p);
    print_close(p);
    print_line(p, "%s = hm_row_start + hm_trips;", counter);
}

void print_gang_iteration(struct printer *p)
{
    print_body(p, p->gang->before);
    print_row(p);
    print_open(p, "if (hm_lane == 0)");
    print_iteration(p, p->gang->after);
    print_close(p);
}
