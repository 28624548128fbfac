/* Whether code may read a variable before it sets it. */
#pragma once
#include "compiler/query.h"

enum use first_use(struct query *q, CXCursor code);
/* Of statements that follow each other, from the one at `first`. */
enum use first_use_in(struct query *q, cursors statements, int first);
