/* One round of the reaper's work: tend the records, lift outlived fences, and visit the pods for
 * which the cache suggests that something is due. */
#pragma once

#include "reaper/actor.h"

/* Makes at most `max_visits`, the most pressing first, and leaves the rest for later passes. */
Census pass_run(Actor *actor, size_t max_visits);
