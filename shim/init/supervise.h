/* The init's one loop. Signals stay blocked and are read here, so there are no handlers, and while
 * the workload runs there is no timer. */
#pragma once

#include "shim/init/launch.h"

/* Runs the workload to its end, and returns the status to exit with. */
int supervise(const InitOptions *options, Launch *launch);
