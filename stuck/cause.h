/* Why a pod is still there. The ids appear in metrics, records and JSON output, and never change. */
#pragma once

#include "stuck/node.h"
#include "stuck/pod.h"

typedef enum {
    CAUSE_NONE,
    CAUSE_WITHIN_GRACE,
    /* The pod is stuck from here on. */
    CAUSE_NODE_UNREACHABLE,
    CAUSE_NODE_NOT_READY,
    CAUSE_NODE_SHUTDOWN,
    CAUSE_NODE_PREEMPTED,
    CAUSE_NODE_GONE,
    CAUSE_UNKILLABLE_PROCESS,
    CAUSE_VOLUME_UNMOUNT,
    CAUSE_FINALIZER,
    CAUSE_FINISHED_ON_DEAD_NODE,
    CAUSE_FAILED_ABANDONED,
    CAUSE_UNKNOWN,
    CAUSE_COUNT,
} Cause;

typedef struct {
    const char *id;
    const char *summary;
    const char *remedy;
} CauseText;

const CauseText *cause_text(Cause cause);
bool cause_is_stuck(Cause cause);

/* `consent` is the pod's and its namespace's, merged. */
Cause cause_diagnose(const StuckPod *pod, const StuckNode *node, Consent consent, int64_t now);
