/* One stop, from its signal to the last process: looks at the tree, acts, and reports on the clock. */
#pragma once

#include "shim/logic/process.h"

typedef struct {
    pid_t child;       /* 0 once it has ended */
    bool has_children; /* The kernel's word, which no race in /proc can fool */
    bool reaped;       /* Something has ended since the last look, which clears this. */
} Family;

/* `signal` is 0 if the workload ended by itself. Abandons an earlier stop. */
void stop_begin(int signal, bool from_outside, Milliseconds signalled_at, Milliseconds grace);

/* Does what is due. False when the shim may exit; otherwise sets when to call again, at the latest. */
bool stop_step(Family *family, Milliseconds *wake_at);
