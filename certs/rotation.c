#include "certs/rotation.h"

typedef enum {
    HEALTH_UNUSABLE,
    HEALTH_EARLY,  /* Not valid yet: whoever made it had a clock that was ahead. */
    HEALTH_AGEING, /* In the last third of its life. */
    HEALTH_GOOD,
} Health;

static Health health_of(const Pair *pair, int64_t now)
{
    Validity validity;
    Error ignored;
    if (!pair_inspect(pair, &validity, &ignored) || now >= validity.not_after)
        return HEALTH_UNUSABLE;
    if (now < validity.not_before)
        return HEALTH_EARLY;
    const int64_t lifetime = validity.not_after - validity.not_before;
    return now >= validity.not_after - lifetime / 3 ? HEALTH_AGEING : HEALTH_GOOD;
}

static bool needs_renewal(const Keyring *keyring, const RotationContext *context)
{
    const Health serving = health_of(&keyring->serving, context->now);
    if (serving == HEALTH_UNUSABLE || serving == HEALTH_AGEING ||
        !pair_signed_by(&keyring->serving, &keyring->authority))
        return true;
    /* Replicas may disagree on the time, or during a rollout on the names. The newcomer wins, and the others
     * do not fight back at once. */
    return (context->starting || context->settled) &&
           (serving == HEALTH_EARLY || !pair_covers(&keyring->serving, context->names));
}

RotationStep rotation_decide(const Keyring *keyring, const RotationContext *context)
{
    const Health authority = health_of(&keyring->authority, context->now);
    if (authority == HEALTH_UNUSABLE)
        return ROTATION_CREATE;
    if (needs_renewal(keyring, context))
        return ROTATION_RENEW;
    if (keyring->previous.certificate)
        return context->settled ? ROTATION_RETIRE : ROTATION_NONE;
    const Health next = health_of(&keyring->next, context->now);
    if (next == HEALTH_GOOD || next == HEALTH_AGEING)
        return context->settled ? ROTATION_PROMOTE : ROTATION_NONE;
    return authority != HEALTH_GOOD || keyring->next.certificate ? ROTATION_STAGE : ROTATION_NONE;
}

Validity rotation_validity(int64_t now, int64_t lifetime)
{
    /* An API server whose clock is behind ours must accept a certificate made just now. */
    return (Validity){now - DAY, now + lifetime};
}

static bool renew(Keyring *keyring, const RotationContext *context, Error *error)
{
    return pair_issue_serving(&keyring->serving, &keyring->authority, context->names,
                              rotation_validity(context->now, SERVING_LIFETIME), error);
}

static void promote(Keyring *keyring)
{
    pair_clear(&keyring->previous);
    keyring->previous = pair_copy(&(Pair){.certificate = keyring->authority.certificate});
    pair_clear(&keyring->authority);
    keyring->authority = keyring->next;
    keyring->next = (Pair){0};
}

bool rotation_apply(Keyring *keyring, RotationStep step, const RotationContext *context, Error *error)
{
    const Validity authority_validity = rotation_validity(context->now, AUTHORITY_LIFETIME);
    switch (step) {
    case ROTATION_NONE:
        break;
    case ROTATION_CREATE:
        keyring_clear(keyring);
        return pair_issue_authority(&keyring->authority, authority_validity, error) &&
               renew(keyring, context, error);
    case ROTATION_RENEW:
        return renew(keyring, context, error);
    case ROTATION_STAGE:
        return pair_issue_authority(&keyring->next, authority_validity, error);
    case ROTATION_PROMOTE:
        promote(keyring);
        return renew(keyring, context, error);
    case ROTATION_RETIRE:
        pair_clear(&keyring->previous);
        break;
    }
    return true;
}

const char *rotation_step_name(RotationStep step)
{
    static const char *const names[] = {
        [ROTATION_NONE] = "none",   [ROTATION_CREATE] = "create",   [ROTATION_RENEW] = "renew",
        [ROTATION_STAGE] = "stage", [ROTATION_PROMOTE] = "promote", [ROTATION_RETIRE] = "retire",
    };
    return names[step];
}
