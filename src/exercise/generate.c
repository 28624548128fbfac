/* Writes the kernels that the learnt models are trained on: seeded random OpenMP loops that differ
 * in nest, width, type, pattern of access and mix of operations.
 *
 *     generate FILE.c */
#include "base/file.h"
#include "exercise/exercise.h"

#include <stdlib.h>

enum { KERNELS = 64, FORMS = FORM_CUBE + 1 };

struct element {
    const char *type, *array;
    const char *suffix; /* of literals and library functions; NULL for integers */
};

static const struct element elements[] = {
    { "double", "doubles", "" },
    { "float", "floats", "f" },
    { "unsigned", "words", NULL },
};

/* Each keeps x near 1, away from the slow paths of infinities and subnormal numbers. @ is the
 * suffix. */
static const char *const real_plain[] = { "x = x * 0.5@ + y * 0.5@;", "y = (y + x) * 0.25@ + 0.5@;",
                                          "z = z * 0.75@ + x * 0.25@;" };
static const char *const real_special[] = {
    "x = (x + 1) / (y + 1);",      "y = sqrt@(x + y);", "x = exp@(-x) + 0.5@;",
    "y = sin@(x + y) * 0.5@ + 1;", "x = log@(x + 2);",
};
static const char *const real_branching[] = {
    "if (x > y) x = x * 0.5@ + 0.3@; else y = y * 0.5@ + 0.3@;",
    "if (x < 1) z = z * 0.5@ + x * 0.5@;"
};
static const char *const word_plain[] = { "x = x * 1664525u + y;", "y ^= x >> 7;", "z += x & y;" };
static const char *const word_special[] = { "x += y % (x | 1);", "y += x / (z | 1);" };
static const char *const word_branching[] = { "if (x & 16) x = x * 3 + 1; else y += x >> 1;",
                                              "if (x < y) z += x;" };

static uint64_t seed = 1;

static int below(int bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)bound);
}

#define ONE_OF(array) ((array)[below((int)COUNT_OF(array))])

struct recipe {
    enum form form;
    const struct element *element;
    int loads, statements;
    bool special, branching, reduces;
    long rows, columns;
};

/* Forms and types take turns, so that a calibration that is cut short has seen them all. */
static struct recipe recipe_for(int number)
{
    static const int statements[] = { 0, 1, 2, 4, 8, 24 };
    static const long narrow_rows[] = { 16, 48, 192, 1024 }, few_columns[] = { 16, 64 };
    struct recipe recipe = { .form = (enum form)(number % FORMS),
                             .element = &elements[number % (int)COUNT_OF(elements)] };
    recipe.statements = ONE_OF(statements);
    recipe.loads = recipe.statements > 0 && below(4) == 0 ? 0 : 1 + below(3);
    recipe.special = below(3) == 0;
    recipe.branching = below(4) == 0;
    recipe.reduces = recipe.form != FORM_CUBE && below(4) == 0;
    if (recipe.form == FORM_CUBE && number / FORMS % 2) /* which leaves more folds than cubes */
        recipe.form = FORM_FOLD;
    int shape = below(4);
    if (recipe.form == FORM_FOLD && shape < 2)
        recipe.rows = ONE_OF(narrow_rows);
    else if (recipe.form != FORM_CUBE && shape == 2)
        recipe.columns = ONE_OF(few_columns);
    return recipe;
}

static const char *subscript(enum form form)
{
    static const char *const map[] = { "i", "i", "i + 1", "rows - i", "words[i] & mask" };
    static const char *const plane[] = { "i * columns + j",
                                         "i * columns + j",
                                         "i * columns + j + 1",
                                         "(i + 1) * columns + j",
                                         "j * rows + i",
                                         "j",
                                         "words[i * columns + j] & mask" };
    static const char *const cube[] = { "i * columns + k", "k * columns + j", "j * columns + k",
                                        "k" };
    return form == FORM_MAP ? ONE_OF(map) : form == FORM_CUBE ? ONE_OF(cube) : ONE_OF(plane);
}

static const char *statement(const struct recipe *recipe)
{
    bool real = recipe->element->suffix;
    if (recipe->special && below(2) == 0)
        return real ? ONE_OF(real_special) : ONE_OF(word_special);
    if (recipe->branching && below(2) == 0)
        return real ? ONE_OF(real_branching) : ONE_OF(word_branching);
    return real ? ONE_OF(real_plain) : ONE_OF(word_plain);
}

/* Works on x, y and z. */
static void add_work(struct text *out, const struct recipe *recipe, int indent)
{
    const struct element *element = recipe->element;
    for (int load = 0; load < recipe->loads; load++) {
        const char *value =
            arena_format(out->arena, "%s[%s]", element->array, subscript(recipe->form));
        if (load == 2)
            text_format(out, "%*sz += %s;\n", indent, "", value);
        else
            text_format(out, "%*s%c = %s;\n", indent, "", "yx"[load], value);
    }
    for (int i = 0; i < recipe->statements; i++) {
        text_format(out, "%*s", indent, "");
        for (const char *at = statement(recipe); *at; at++)
            text_add(out, *at == '@' ? element->suffix : (const char[]){ *at, '\0' });
        text_add(out, "\n");
    }
}

static void add_nest(struct text *out, const struct recipe *recipe)
{
    const char *type = recipe->element->type;
    bool by_column = recipe->form == FORM_GRID || recipe->form == FORM_CUBE;
    int indent = by_column ? 12 : 8;
    text_format(out, "#pragma omp parallel for%s\n    for (long i = 0; i < rows; i++) {\n",
                recipe->reduces ? " reduction(+ : total)" : "");
    if (by_column)
        text_add(out, "        for (long j = 0; j < columns; j++) {\n");
    text_format(out, "%*s%s x = 1 + ((int)(%s) & 63)%s, y = 1, z = 1, sum = 0;\n", indent, "", type,
                by_column ? "i + j" : "i", recipe->element->suffix ? " * 0x1p-6f" : "");
    bool folds = recipe->form == FORM_FOLD || recipe->form == FORM_CUBE;
    char counter = recipe->form == FORM_FOLD ? 'j' : 'k';
    if (folds)
        text_format(out, "%*sfor (long %c = 0; %c < columns; %c++) {\n", indent, "", counter,
                    counter, counter);
    add_work(out, recipe, indent + 4 * folds);
    text_format(out, "%*ssum += x * y + z;\n", indent + 4 * folds, "");
    if (folds)
        text_format(out, "%*s}\n", indent, "");
    text_format(out, "%*s%s sum;\n", indent, "",
                recipe->reduces ? "total +="
                : by_column     ? "out[i * columns + j] ="
                                : "out[i] =");
    text_add(out, by_column ? "        }\n    }\n" : "    }\n");
}

static void add_kernel(struct text *out, const struct recipe *recipe, int number)
{
    const char *type = recipe->element->type;
    text_format(
        out,
        "\nstatic double kernel_%d(const struct arrays *arrays, long rows, long columns, unsigned "
        "mask)\n{\n"
        "    const float *floats = arrays->floats;\n    const double *doubles = arrays->doubles;\n"
        "    const unsigned *words = arrays->words;\n    %s *out = arrays->out, total = 0;\n",
        number, type);
    add_nest(out, recipe);
    text_add(out, "    return total;\n}\n");
}

int main(int count, char **arguments)
{
    struct arena arena = { 0 };
    struct text out = { .arena = &arena }, table = { .arena = &arena };
    struct error error = { "usage: generate FILE.c" };
    text_add(&out, "#include \"exercise/exercise.h\"\n\n#include <math.h>\n");
    for (int number = 0; number < KERNELS; number++) {
        struct recipe recipe = recipe_for(number);
        add_kernel(&out, &recipe, number);
        text_format(&table, "    { kernel_%d, %d, %ld, %ld },\n", number, recipe.form, recipe.rows,
                    recipe.columns);
    }
    text_format(&out,
                "\nconst struct generated generated[] = {\n%s};\nconst int generated_count = %d;\n",
                table.data, KERNELS);
    bool written = count == 2 && file_write(arguments[1], out.data, out.length, &error);
    if (!written)
        complain("%s", error.message);
    arena_free(&arena);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
