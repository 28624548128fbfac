/* Sharing SIGSEGV with the program, which sees the dispositions that it would without
 * the runtime. */
#pragma once
#include <signal.h>
#include <stdbool.h>

/* Installs `handler` for good. What the program had installed, or installs later, is kept
 * for it. */
void signals_take_segv(void (*handler)(int, siginfo_t *, void *));
/* From that handler: does what the program's own disposition says. */
void signals_forward_segv(siginfo_t *info, void *context);
/* Whether one of the signals that the program handles is blocked, as it is within its handler. */
bool signals_may_be_in_handler(void);
/* Blocks the signals that the program handles. False, having done nothing, if there are none. */
bool signals_block_handled(sigset_t *before);
