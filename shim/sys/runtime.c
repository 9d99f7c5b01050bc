/* What compiled code expects of a C library, and what the kernel leaves on a new process's stack. */
#include "shim/sys/syscall.h"

#include <elf.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memset(void *to, int byte, size_t size);
_Noreturn void __stack_chk_fail(void);

uintptr_t __stack_chk_guard;

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

void __stack_chk_fail(void)
{
    __builtin_trap();
}

uintptr_t sys_auxiliary(const char *const *environment, uintptr_t type)
{
    while (*environment)
        environment++;
    for (const Elf64_auxv_t *entry = (const void *)(environment + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

const char *sys_executed_path(const char *const *environment)
{
    return (const char *)sys_auxiliary(environment, AT_EXECFN);
}

UNPROTECTED void sys_seed_canary(const char *const *environment)
{
    const void *random = (const void *)sys_auxiliary(environment, AT_RANDOM);
    if (random)
        memcpy(&__stack_chk_guard, random, sizeof __stack_chk_guard);
}
