/* Certificates in a folder, as ca.crt, ca.key, tls.crt and tls.key. */
#pragma once

#include "certs/pair.h"

/* Writes a new serving pair, creating the folder if need be. An authority that is already there signs it, so
 * a caBundle made from it stays right; otherwise a new one does. Files that are someone else's are an error.
 * `*validity` becomes the pair's, which ends no later than the authority's. */
MUST_USE bool folder_issue(const char *folder, const char *const *names, int64_t now,
                           int64_t lifetime_seconds, Validity *validity, Error *error);
