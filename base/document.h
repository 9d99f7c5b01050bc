/* YAML and JSON text to and from jansson values, read as kubectl reads them. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"

/* The documents of one text. */
typedef struct Documents Documents;

/* Reads every document, leaving out the empty ones. An error starts "NAME:LINE: ". */
MUST_USE Documents *documents_read(const char *text, size_t length, const char *name, Error *error);
size_t documents_count(const Documents *documents);
/* Borrowed: json_incref() keeps it past documents_free(). */
json_t *documents_get(const Documents *documents, size_t index);
/* The line, from 1, of the field at this JSON Pointer, or of its nearest ancestor that exists. */
size_t documents_line(const Documents *documents, size_t index, const char *pointer);
void documents_free(Documents *documents);
void documents_cleanup(Documents **documents);

/* Appends the value as one YAML document, with no "---". */
void document_print_yaml(Buffer *text, const json_t *value);
