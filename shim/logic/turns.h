/* Decides who is signalled next, who is waited for, and who is killed.
 *
 * The turn starts with the shim's child and moves down the tree. A process that handles the signal
 * keeps the turn, and stops its own children. One that dies of the signal, or sits on it, passes the
 * turn to them. When the workload has ended, the leftovers have theirs. Nobody has two. */
#pragma once

#include "shim/logic/ptree.h"

/* How long leftovers live on when nobody is waited for any more */
enum { TURNS_LINGER_MS = 2000 };

typedef struct {
    Effects effects;
    int signal;        /* The stop signal; 0 if the workload ended by itself */
    pid_t child;       /* The shim's own child; 0 once it has ended */
    bool from_outside; /* The runtime sent the signal, and not a process in the container. */

    bool begun;
    bool workload_over;
    bool killing;
    bool urgent; /* Somebody cannot go on until the next step. */
    Milliseconds kill_at;
} Turns;

/* Acts on one fresh look at the tree. The caller sets the first four fields and zeroes the rest. */
void turns_step(Turns *turns, const ProcessTree *tree, Milliseconds now);

/* Lets every process that the shim has stopped run on, for when no step may follow. */
void turns_release(const Turns *turns, const ProcessTree *tree);
