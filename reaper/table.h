/* A hash table from names to values of one size, which can drop what a new listing did not mention. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct TableEntry TableEntry;

/* Set the first two fields, and leave the rest zero. */
typedef struct {
    size_t value_size;
    void (*release)(void *value); /* Frees what a value points at, or is NULL. */
    TableEntry **buckets;
    size_t bucket_count;
    size_t count;
    uint64_t generation;
} Table;

typedef void TableVisitor(const char *key, void *value, void *context);

/* A value stays where it is until it is removed. */
void *table_find(const Table *table, const char *key);
/* The key's value, which is zeroed if it is new. */
void *table_put(Table *table, const char *key);
void table_remove(Table *table, const char *key);
/* The visitor may not add or remove. */
void table_each(const Table *table, TableVisitor *visit, void *context);

/* table_sweep() removes every key that has not been put since table_mark(). */
void table_mark(Table *table);
void table_sweep(Table *table);
void table_free(Table *table);
