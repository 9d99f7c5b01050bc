/* Reads one or two kubeconfigs, split at a form feed, and resolves every context. It stops short
 * of a client, so no file is read, no plugin is run and nothing is dialled. */
#include <stdlib.h>
#include <string.h>

#include "base/tree.h"
#include "kube/kubeconfig.h"
#include "kube/route.h"

static void resolve(const json_t *merged, const char *context)
{
    CLEANUP(kube_config_free) KubeConfig config = {0};
    CLEANUP(kube_route_free) KubeRoute route = {0};
    Error error;
    if (!kubeconfig_resolve(merged, context, &config, &error) || !kube_route_plan(&config, &route, &error))
        return;
    /* No value may start a header of its own. */
    TREE_EACH(line, config.headers)
        if (strpbrk(json_string_value(line), "\r\n"))
            abort();
    if (route.host_header && strpbrk(route.host_header, "\r\n"))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *second = memchr(text, '\f', size);
    const size_t length = second ? (size_t)(second - text) : size;
    AUTO_JSON json_t *merged = json_object();
    Error error;
    if (!kubeconfig_merge(merged, text, length, "folder/config", &error) ||
        (second && !kubeconfig_merge(merged, second + 1, size - length - 1, "config", &error)))
        return 0;
    TREE_MEMBERS(name, context, TREE_AT(merged, "contexts"))
        resolve(merged, name);
    resolve(merged, "absent");
    return 0;
}
