/* The program that `hetmap calibrate` runs on each device. It is built by `hetmap cc`, so the
 * runtime times its loops for the history as it does any program's. */
#pragma once

/* Inputs lie between 0.5 and 1.5; `words` are random. */
struct arrays {
    const float *floats;
    const double *doubles;
    const unsigned *words;
    void *out;
};

enum form {
    FORM_MAP,  /* an element for each row */
    FORM_GRID, /* an element for each row and column */
    FORM_FOLD, /* an element for each row, from all of its columns */
    FORM_CUBE, /* an element for each row and column, from a row and a column of the input */
};

struct generated {
    /* Touches up to (rows + 1) * columns + 1 elements of each array. `mask` bounds its gathers. */
    double (*run)(const struct arrays *arrays, long rows, long columns, unsigned mask);
    enum form form;
    long rows, columns; /* if it is to be run with just so many; else 0 */
};

extern const struct generated generated[];
extern const int generated_count;
