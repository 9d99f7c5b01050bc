#include "server/body.h"

#include <stdbool.h>

#include "server/limits.h"

static size_t counted(size_t length)
{
    return length > UNCOUNTED_BODY_BYTES ? length - UNCOUNTED_BODY_BYTES : 0;
}

static bool take(BodyBudget *budget, size_t amount, size_t ceiling)
{
    size_t used = budget->used;
    while (used + amount <= ceiling)
        if (atomic_compare_exchange_weak(&budget->used, &used, used + amount))
            return true;
    return false;
}

static void drop_bytes(Body *body, BodyBudget *budget)
{
    atomic_fetch_sub(&budget->used, counted(body->bytes.length));
    buffer_free(&body->bytes);
}

void body_append(Body *body, BodyBudget *budget, const char *bytes, size_t length)
{
    body->received += length;
    const size_t amount = counted(body->received) - counted(body->bytes.length);
    const size_t ceiling = body->received > ORDINARY_BODY_BYTES ? LARGE_BUDGET_BYTES : ORDINARY_BUDGET_BYTES;
    if (body->received > MAX_BODY_BYTES)
        body->state = BODY_TOO_LARGE;
    else if (body->state == BODY_KEPT && amount > 0 && !take(budget, amount, ceiling))
        body->state = BODY_OVER_BUDGET;

    if (body->state == BODY_KEPT)
        buffer_append(&body->bytes, bytes, length);
    else
        drop_bytes(body, budget);
}

void body_clear(Body *body, BodyBudget *budget)
{
    drop_bytes(body, budget);
    *body = (Body){0};
}
