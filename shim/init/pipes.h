/* Stands in for a parent that reads its children's output, as `conda run`, sshd and `$(train)` do.
 * Once it has gone, their next line would kill them with SIGPIPE in mid-checkpoint. */
#pragma once

#include "shim/logic/ptree.h"

/* Opens the pipes that `reader` reads from its descendants or, if it has none, from processes that
 * are stopping. They are taken over when `owner` has gone as well. */
void pipes_adopt(const ProcessTree *tree, const Process *reader, const Process *owner);

/* After a look: takes over from readers that have gone, and lets go of what closed under a living owner. */
void pipes_review(const ProcessTree *tree, Milliseconds now);

/* Throws away what has been written to the pipes taken over. It was never meant for the log, and may
 * be a secret. True if there was any. */
bool pipes_drain(void);
