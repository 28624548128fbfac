/* Printing the iterations that fall into whole tiles. Each variable is an array with an element
 * for each cell, and each statement a loop over the cells, which the device's compiler unrolls. */
#include "compiler/printer.h"

enum { CELLS = HM_RT_TILE * HM_RT_TILE };

/* A tile's cells lie far apart, so that neighbouring threads still touch neighbouring memory. */
static void open_cells(struct printer *p)
{
    print_line(p, "#pragma unroll");
    print_open(p, "for (int hm_cell = 0; hm_cell < %d; hm_cell++)", CELLS);
    print_line(p, "long hm_index0 = hm_tile0 + hm_cell %% %d * hm_tiles0;", HM_RT_TILE);
    print_line(p, "long hm_index1 = hm_tile1 + hm_cell / %d * hm_tiles1;", HM_RT_TILE);
}

static void print_for_cells(struct printer *p, const struct expr *expr)
{
    open_cells(p);
    print_line(p, "%s;", print_expr(p, expr));
    print_close(p);
}

static void declare(struct printer *p, const struct var *var)
{
    print_line(p, "%s[%d];", print_declarator(p, var), CELLS);
}

static bool declare_local(struct stmt *stmt, void *p)
{
    if (stmt->kind == STMT_DECLARE)
        declare(p, stmt->var);
    return true;
}

static const char *register_name(struct printer *p, int element)
{
    return arena_format(p->arena, "hm_element%d[hm_cell]", element);
}

const char *print_kept(struct printer *p, const struct expr *expr)
{
    for (int i = 0; p->sweep && i < p->sweep->elements.count; i++)
        if (expr_equal(expr, p->sweep->elements.items[i]))
            return register_name(p, i);
    return NULL;
}

static void move_elements(struct printer *p, const struct sweep *sweep, bool inward)
{
    open_cells(p);
    vec_each (lane, sweep->lanes)
        print_lane_counter(p, lane, 1);
    vec_each (element, sweep->elements) {
        const char *kept = register_name(p, element_at), *stored = print_expr(p, element);
        print_line(p, "%s = %s;", inward ? kept : stored, inward ? stored : kept);
    }
    print_close(p);
}

/* The first cell's test stands for all. */
static void print_sweep(struct printer *p, const struct sweep *sweep)
{
    const struct stmt *loop = sweep->loop;
    if (loop->start)
        print_for_cells(p, loop->start);
    print_open(p, "if (%s)", print_expr(p, loop->expr));
    vec_each (element, sweep->elements)
        print_line(p, "%s hm_element%d[%d];", print_type(p, element->type, NULL), element_at,
                   CELLS);
    move_elements(p, sweep, true);
    print_open(p, "do");
    open_cells(p);
    p->sweep = sweep;
    print_body(p, loop->body);
    print_line(p, "%s;", print_expr(p, loop->step));
    p->sweep = NULL;
    print_close(p);
    p->indent--;
    print_line(p, "} while (%s);", print_expr(p, loop->expr));
    move_elements(p, sweep, false);
    print_close(p);
}

static void print_in_tile(struct printer *p, struct stmt *stmt)
{
    const struct loop *lane;
    bool holds_sweep = false;
    vec_each (sweep, p->spread->tile->sweeps) {
        if (sweep.loop == stmt) {
            print_sweep(p, &sweep);
            return;
        }
        holds_sweep |= stmt_contains(stmt, sweep.loop);
    }
    if (holds_sweep && spread_axis_of(p->spread, stmt, &lane)) {
        open_cells(p);
        print_lane_counter(p, lane, 1);
        print_close(p);
        print_in_tile(p, stmt->body);
    } else if (holds_sweep) {
        vec_each (child, stmt->children)
            print_in_tile(p, child);
    } else if (stmt->kind != STMT_DECLARE || stmt->zeroed) {
        open_cells(p);
        print_body(p, stmt);
        print_close(p);
    }
}

void print_tiles(struct printer *p)
{
    const struct kernel *kernel = p->kernel;
    int own = p->spread->place[0];
    print_line(p, "int hm_tiled = (double)hm_count0 * hm_count1 >= %d;", HM_RT_LEAST_TILED);
    print_line(p, "long hm_tiles0 = hm_tiled * hm_count0 / %d, hm_tiles1 = hm_count1 / %d;",
               HM_RT_TILE, HM_RT_TILE);
    for (int place = 1; place >= 0; place--)
        print_stride(p, arena_format(p->arena, "hm_tile%d", place), p->dialect->thread[place],
                     arena_format(p->arena, "hm_tiles%d", place), place);
    print_line(p, "const int hm_cell = 0;");
    declare(p, kernel->index);
    vec_each (entry, kernel->privates)
        declare(p, entry->var);
    walk_stmts(kernel->prologue, declare_local, p);
    walk_stmts(kernel->body, declare_local, p);
    p->in_tile = true;
    open_cells(p);
    print_line(p, "%s = hm_first%d + hm_index%d;", print_name(p, kernel->index), own, own);
    print_body(p, kernel->prologue);
    print_close(p);
    print_in_tile(p, kernel->body);
    p->in_tile = false;
    print_close(p);
    print_close(p);
}

void print_tile_skip(struct printer *p)
{
    print_line(p, "if (hm_index0 < %d * hm_tiles0 && hm_index1 < %d * hm_tiles1) continue;",
               HM_RT_TILE, HM_RT_TILE);
}
