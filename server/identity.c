#include "server/identity.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/timestamp.h"
#include "host/clock.h"
#include "host/log.h"

static const Metric expiry = {"lastcall_certificate_expiry_timestamp_seconds",
                              "When the serving certificate expires.", .type = METRIC_GAUGE};

struct Credentials {
    gnutls_certificate_credentials_t gnutls;
    atomic_size_t references;
};

struct Identity {
    Metrics *metrics;
    pthread_mutex_t lock;
    Credentials *current;
    _Atomic int64_t expires_at; /* 0 while the placeholder is served. */
};

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

static Credentials *credentials_new(const Pair *pair, Error *error)
{
    Credentials *credentials = memory_zeroed(1, sizeof *credentials);
    credentials->references = 1;
    const gnutls_datum_t chain = datum_of(pair->certificate);
    const gnutls_datum_t key = datum_of(pair->key);
    int result = gnutls_certificate_allocate_credentials(&credentials->gnutls);
    if (result >= 0)
        result = gnutls_certificate_set_x509_key_mem(credentials->gnutls, &chain, &key, GNUTLS_X509_FMT_PEM);
    if (result >= 0)
        return credentials;
    credentials_release(credentials);
    error_set(error, "GnuTLS cannot use the pair: %s", gnutls_strerror(result));
    return NULL;
}

void credentials_release(Credentials *credentials)
{
    if (!credentials || atomic_fetch_sub(&credentials->references, 1) > 1)
        return;
    if (credentials->gnutls)
        gnutls_certificate_free_credentials(credentials->gnutls);
    free(credentials);
}

Identity *identity_new(Metrics *metrics, Error *error)
{
    const int64_t now = clock_now();
    AUTO_PAIR Pair authority = {0};
    AUTO_PAIR Pair placeholder = {0};
    if (!pair_issue_authority(&authority, (Validity){now, now}, error) ||
        !pair_issue_serving(&placeholder, &authority, (const char *const[]){"not-ready.invalid", NULL},
                            (Validity){now, now}, error))
        return NULL;
    Credentials *credentials = credentials_new(&placeholder, error);
    if (!credentials)
        return NULL;

    Identity *identity = memory_zeroed(1, sizeof *identity);
    identity->metrics = metrics;
    identity->current = credentials;
    pthread_mutex_init(&identity->lock, NULL);
    return identity;
}

void identity_free(Identity *identity)
{
    if (!identity)
        return;
    credentials_release(identity->current);
    pthread_mutex_destroy(&identity->lock);
    free(identity);
}

static bool install(void *context, const Pair *pair, Error *error)
{
    Identity *identity = context;
    Validity validity;
    Credentials *fresh = pair_inspect(pair, &validity, error) ? credentials_new(pair, error) : NULL;
    if (!fresh)
        return false;

    pthread_mutex_lock(&identity->lock);
    Credentials *old = identity->current;
    identity->current = fresh;
    pthread_mutex_unlock(&identity->lock);
    credentials_release(old);

    metrics_set(identity->metrics, &expiry, NO_LABELS, (double)validity.not_after);
    identity->expires_at = validity.not_after;
    LOG(INFO, "loaded a serving certificate", "expires", timestamp_format(validity.not_after).text);
    return true;
}

PairSink identity_sink(Identity *identity)
{
    return (PairSink){install, identity};
}

const char *identity_problem(Identity *identity, int64_t now)
{
    const int64_t expires_at = identity->expires_at;
    if (expires_at == 0)
        return "there is no serving certificate yet; the log says why";
    return now >= expires_at ? "the serving certificate has expired" : NULL;
}

Credentials *identity_attach(Identity *identity, gnutls_session_t session)
{
    pthread_mutex_lock(&identity->lock);
    Credentials *credentials = identity->current;
    atomic_fetch_add(&credentials->references, 1);
    pthread_mutex_unlock(&identity->lock);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials->gnutls);
    return credentials;
}
