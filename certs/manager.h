/* The loop around reconcile(). Watches on the Secret and the webhook configurations wake it, so a lost
 * caBundle is back within moments; where it may not watch, it polls. */
#pragma once

#include "certs/reconcile.h"

typedef struct Manager Manager;

extern const Metric certificate_failures;

/* Runs on threads of its own. What the options borrow must last until manager_stop(). */
Manager *manager_start(const ReconcileOptions *options);

/* Cancels the options' client, waits for the threads and frees. Accepts NULL. */
void manager_stop(Manager *manager);
