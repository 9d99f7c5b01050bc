/* A serving pair that someone else keeps in two files, as cert-manager does in a mounted Secret. */
#pragma once

#include "certs/pair.h"

typedef struct {
    const char *certificate_path;
    const char *key_path;
    PairSink sink;
    Pair installed; /* Starts empty; the caller clears it. */
} Mounted;

/* Reads both files, and delivers the pair if it has changed. A pair that is half-written, or that the
 * sink refuses, is an error.
 *
 * Comparing contents catches every kind of update, the kubelet's swap of a symbolic link among them. */
MUST_USE bool mounted_refresh(Mounted *mounted, Error *error);
