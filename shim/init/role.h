/* Keeps a pod's helper containers running until its main containers have ended. */
#pragma once

#include "shim/logic/options.h"

/* Opens the lock beside the shim, and in a main container holds it until the shim is gone. Negative
 * if there is no role or no lock; then nobody waits. */
int role_open_lock(InitRole role, const char *const *environment);

/* In a main container whose program replaces the shim, leaves the lock to that program. */
void role_pass_lock_on(InitRole role, const char *const *environment);

/* How long after the stop signal this container may put it off. */
Milliseconds role_patience(const InitOptions *options, pid_t child, int signal);

bool role_main_is_running(int lock);
