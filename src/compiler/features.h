/* The static features of a kernel: how many operations of each kind its loops do. */
#pragma once
#include "compiler/spread.h"

/* Completes each loop's `features` with what depends on how host and device run it: the pattern of
 * its accesses, and whether the host compiler can use vector instructions. */
void features_complete(const struct kernel *kernel, struct nest *nest, const struct spread *spread,
                       bool host_vectorises);
