#include "certs/mounted.h"

#include <string.h>

#include "base/timestamp.h"
#include "host/file.h"

enum {
    LARGEST_FILE = 1024 * 1024
};

static bool read_text(const char *path, char **text, Error *error)
{
    AUTO_BUFFER Buffer contents = {0};
    if (!file_read(path, LARGEST_FILE, &contents, error))
        return false;
    *text = buffer_take(&contents);
    return true;
}

/* OpenSSL reads only the first certificate, and would not notice that the chain after it is cut off. */
static bool chain_is_whole(const char *chain)
{
    for (const char *begin = strstr(chain, "-----BEGIN"); begin; begin = strstr(begin + 1, "-----BEGIN"))
        if (!strstr(begin, "-----END"))
            return false;
    return true;
}

static bool deliver(const Mounted *mounted, const Pair *pair, int64_t now, Error *error)
{
    Validity validity;
    if (!pair_inspect(pair, &validity, error))
        return false;
    if (!chain_is_whole(pair->certificate))
        return error_set(error, "the chain of certificates is cut off");
    if (now >= validity.not_after)
        return error_set(error, "the certificate expired at %s", timestamp_format(validity.not_after).text);
    return mounted->sink.install(mounted->sink.context, pair, error);
}

bool mounted_refresh(Mounted *mounted, int64_t now, Error *error)
{
    AUTO_PAIR Pair found = {0};
    if (!read_text(mounted->certificate_path, &found.certificate, error) ||
        !read_text(mounted->key_path, &found.key, error))
        return false;
    if (pair_equal(&found, &mounted->installed))
        return true;
    if (!deliver(mounted, &found, now, error))
        return error_wrap(error, "%s and %s", mounted->certificate_path, mounted->key_path);
    pair_clear(&mounted->installed);
    mounted->installed = pair_copy(&found);
    return true;
}
