/* Telling the user what became of each loop. */
#pragma once
#include "compiler/verdict.h"

void explain_text(verdicts judged, struct text *out);
void explain_json(verdicts judged, struct text *out);
/* The spread kernel of each loop that has one, in HM_RT_CUDA or HM_RT_OPENCL. */
void explain_code(verdicts judged, int dialect, struct text *out);

/* Parts of the first two, for a loop that can leave the host. */
void explain_cost_text(const struct verdict *loop, struct text *out);
void explain_cost_json(const struct verdict *loop, struct text *out);
