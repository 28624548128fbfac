/* Serving the host's touches of protected pages. Drivers are not safe in a signal handler, so the
 * toucher asks a service thread and sleeps. */
#pragma once
#include "runtime/block.h"

/* Installs the handler and starts the thread, once. Needs the lock. */
bool faults_start(struct error *error);

/* These are safe in a signal handler, keep errno, and must be called without the lock. */
void service_touch(const void *start, size_t bytes, bool writes);
void service_finish_devices(void);
