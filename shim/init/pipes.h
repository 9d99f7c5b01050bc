/* Stands in for a wrapper that reads its children's output, as `conda run` and `$(train)` do. Once it
 * has died of the stop signal, their next line would kill them with SIGPIPE in mid-checkpoint. */
#pragma once

#include "shim/logic/ptree.h"

/* Opens the pipes that `parent` reads and that others in the tree write to. */
void pipes_adopt(const ProcessTree *tree, const Process *parent);

/* Throws away what has been written. It was never meant for the log, and may be a secret. True if
 * there was any. */
bool pipes_drain(void);
