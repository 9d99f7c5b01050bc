/* Applies a JSON Patch as the API server would, sharing no code with the one that makes it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline void apply_unescape(char *token)
{
    char *out = token;
    for (const char *in = token; *in; in++)
        *out++ = (char)(*in != '~' ? *in : *++in == '1' ? '/' : '~');
    *out = '\0';
}

static inline bool apply_at(json_t *parent, const char *key, const char *verb, json_t *value)
{
    const size_t index = strtoul(key, NULL, 10);
    const bool in_array = json_is_array(parent);
    if (strcmp(verb, "remove") == 0)
        return (in_array ? json_array_remove(parent, index) : json_object_del(parent, key)) == 0;
    if (strcmp(verb, "add") == 0 && in_array)
        return json_array_insert_new(parent, index, json_deep_copy(value)) == 0;
    if (in_array)
        return json_array_set_new(parent, index, json_deep_copy(value)) == 0;
    return (strcmp(verb, "add") == 0 || json_object_get(parent, key)) &&
           json_object_set_new(parent, key, json_deep_copy(value)) == 0;
}

static inline bool apply_operation(json_t *holder, const json_t *operation)
{
    char *path = strdup(json_string_value(json_object_get(operation, "path")));
    char *rest = path;
    json_t *parent = holder;
    char *key = strsep(&rest, "/");
    while (rest) {
        parent = json_is_array(parent) ? json_array_get(parent, strtoul(key, NULL, 10))
                                       : json_object_get(parent, key);
        key = strsep(&rest, "/");
        apply_unescape(key);
    }
    const bool applied = apply_at(parent, key, json_string_value(json_object_get(operation, "op")),
                                  json_object_get(operation, "value"));
    free(path);
    return applied;
}

/* A new value, or NULL if an operation does not apply. */
static inline json_t *apply_patch(const json_t *document, const json_t *patch)
{
    json_t *holder = json_pack("{s:o}", "", json_deep_copy(document));
    bool applied = true;
    for (size_t i = 0; applied && i < json_array_size(patch); i++)
        applied = apply_operation(holder, json_array_get(patch, i));
    json_t *result = applied ? json_incref(json_object_get(holder, "")) : NULL;
    json_decref(holder);
    return result;
}
