/* Solves a mixed-integer program with GLPK:
 *
 *     mip FILE.lp SECONDS
 *
 * Prints a lower bound on the objective, "inf" if nothing is feasible, and then the binary
 * variables that are 1 in the best solution found. It is a program of its own so that hetmap starts
 * without GLPK, and so that GLPK's licence stays its own. */
#include <glpk.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* GLPK's tolerances are absolute, and costs may be microseconds. */
static const double LARGEST_COEFFICIENT = 1e6;

/* Reading and scaling take no time limit, so an alarm ends them, with the bound that
 * always holds. */
static void give_up(int number)
{
    (void)number;
    _exit(write(STDOUT_FILENO, "0\n", 2) == 2 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static double rescale_objective(glp_prob *problem)
{
    double largest = 0;
    int columns = glp_get_num_cols(problem);
    for (int j = 1; j <= columns; j++)
        largest = fmax(largest, glp_get_obj_coef(problem, j));
    double scale = largest > 0 ? exp2(round(log2(LARGEST_COEFFICIENT / largest))) : 1;
    for (int j = 1; j <= columns; j++)
        glp_set_obj_coef(problem, j, scale * glp_get_obj_coef(problem, j));
    return scale;
}

static void note_bound(glp_tree *tree, void *bound)
{
    int best = glp_ios_reason(tree) == GLP_ISELECT ? glp_ios_best_node(tree) : 0;
    if (best)
        *(double *)bound = fmax(*(double *)bound, glp_ios_node_bound(tree, best));
}

static int milliseconds_left(double limit_s, double began_ms)
{
    return (int)fmax(1, fmin(1e3 * limit_s - (glp_time() - began_ms), INT_MAX - 1));
}

/* Returns the lower bound. */
static double optimise(glp_prob *problem, double limit_s, double began_ms)
{
    glp_smcp simplex;
    glp_init_smcp(&simplex);
    simplex.meth = GLP_DUALP;
    glp_scale_prob(problem, GLP_SF_AUTO);
    alarm(0);
    simplex.tm_lim = milliseconds_left(limit_s, began_ms);
    if (glp_simplex(problem, &simplex) != 0 || glp_get_status(problem) != GLP_OPT)
        return glp_get_prim_stat(problem) == GLP_NOFEAS ? INFINITY : 0;

    double bound = glp_get_obj_val(problem);
    glp_iocp search;
    glp_init_iocp(&search);
    search.tm_lim = milliseconds_left(limit_s, began_ms);
    search.tol_obj = 1e-10;
    search.tol_int = 1e-9;
    search.cb_func = note_bound;
    search.cb_info = &bound;
    glp_intopt(problem, &search);
    int status = glp_mip_status(problem);
    if (status == GLP_NOFEAS)
        return INFINITY;
    return status == GLP_OPT ? glp_mip_obj_val(problem) : bound;
}

int main(int count, char **arguments)
{
    double began_ms = glp_time(), limit_s = count == 3 ? strtod(arguments[2], NULL) : 0;
    signal(SIGALRM, give_up);
    alarm((unsigned)fmin(limit_s, INT_MAX) + 1);
    glp_term_out(GLP_OFF);
    glp_prob *problem = glp_create_prob();
    if (count != 3 || glp_read_lp(problem, NULL, arguments[1]) != 0) {
        fputs("it takes a valid LP file and a time limit\n", stderr);
        return EXIT_FAILURE;
    }
    double scale = rescale_objective(problem);
    printf("%.17g\n", optimise(problem, limit_s, began_ms) / scale);
    int status = glp_mip_status(problem);
    for (int j = 1; (status == GLP_OPT || status == GLP_FEAS) && j <= glp_get_num_cols(problem);
         j++)
        if (glp_get_col_kind(problem, j) != GLP_CV && glp_mip_col_val(problem, j) > 0.5)
            puts(glp_get_col_name(problem, j));
    glp_delete_prob(problem);
    glp_free_env();
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
