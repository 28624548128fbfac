/* A map's model from what the history knows of a loop. */
#pragma once
#include "plan/split.h"

struct recollection {
    const char *loop;    /* as `hetmap history` names it */
    const char *program; /* or NULL for whichever ran it last */
    bool resident;       /* its data needs no copies */

    struct map_model model;
    const char *basis; /* says what was measured, and what is assumed */
};

bool recollect_model(struct arena *arena, struct recollection *recollection, struct error *error);
