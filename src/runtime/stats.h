/* The summary that --stats writes at exit. */
#pragma once
#include "runtime/loop.h"

/* Only if the settings ask for a summary. Needs no lock. */
void stats_count_launch(struct loop *loop, int place);
/* Needs the lock. */
void stats_count_transfer(size_t bytes);
void stats_write(void);
