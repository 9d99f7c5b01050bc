/* Starts the workload as the container runtime would have. */
#pragma once

#include "shim/logic/options.h"

typedef struct {
    Line path;
    const char *const *arguments;
    const char *const *environment;
    int terminal; /* A standard stream whose terminal the workload took over, or -1 */
    int status;   /* Why launch_prepare() failed: 126 or 127, as from a shell */
} Launch;

/* Finds the program, or says why not. If it has to be PID 1, the shim becomes it and is no more. */
bool launch_prepare(Launch *launch, const InitOptions *options, const char *const *environment);

/* Blocks every signal in the shim, and returns the child. If there can be none, the shim becomes
 * the program. */
pid_t launch_start(Launch *launch);

/* Wipes the command from the shim's own arguments, so that `pgrep -f` and `pkill -f` find the
 * workload alone, as they did. */
void launch_hide_command(const InitOptions *options);

/* Gives the terminal back to whoever started the shim. */
void launch_finish(const Launch *launch);
