#include "workload/pre_stop.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/tree.h"
#include "workload/command.h"

/* The kubelet allows this long after the signal, however much the hook took. */
enum {
    KUBELET_MINIMUM_SECONDS = 2
};

/* Statements that have no effect on the workload. */
static const char *const idle_programs[] = {"true", ":", "exit", "set", "date", NULL};
/* From here on a statement may not run. */
static const char *const branches[] = {"if", "case", "while", "until", "for", "[", "[[", "test", NULL};

static void add_sleep(PreStop *hook, const char *argument)
{
    static const char units[] = "smhd";
    static const double factors[] = {1, 60, 3600, 86400};
    char *suffix = NULL;
    const double count = argument ? strtod(argument, &suffix) : 0;
    const char *unit = suffix && *suffix ? strchr(units, *suffix) : NULL;
    const double seconds = count * (unit ? factors[unit - units] : 1);
    if (seconds > 0)
        hook->sleep_seconds += seconds < INT32_MAX ? (int64_t)seconds : INT32_MAX;
}

/* Reads one simple statement, and returns whether the next one is certain to run. */
static bool read_statement(PreStop *hook, char *statement, bool certain)
{
    const bool redirects = strpbrk(statement, ">|`(") != NULL;
    char *position;
    const char *program = text_base_name(strtok_r(statement, " \t\r", &position));
    if (text_equal(program, "exec"))
        program = text_base_name(strtok_r(NULL, " \t\r", &position));
    if (!program || program[0] == '#')
        return certain;
    if (text_equal(program, "sleep")) {
        if (certain)
            add_sleep(hook, strtok_r(NULL, " \t\r", &position));
    } else if (redirects || !(text_is_one_of(program, idle_programs) || text_equal(program, "echo"))) {
        hook->does_more_than_sleep = true;
    }
    return certain && !text_is_one_of(program, branches) && !strpbrk(program, "({");
}

static void read_script(PreStop *hook, const char *script)
{
    AUTO_FREE char *copy = text_copy(script);
    bool certain = true;
    for (char *statement = copy; *statement;) {
        char *end = statement + strcspn(statement, ";&\n");
        const bool in_background = end[0] == '&' && end[1] != '&';
        char *next = end + strspn(end, ";&\n");
        *end = '\0';
        certain = read_statement(hook, statement, certain && !in_background);
        statement = next;
    }
}

static void read_exec(PreStop *hook, const json_t *exec)
{
    const char *program = command_argument(exec, 0);
    const char *first = command_argument(exec, 1);
    const char *script = command_argument(exec, 2);
    if (text_equal(text_base_name(program), "sleep"))
        add_sleep(hook, first);
    else if (command_is_shell(program) && text_matches(first, "-*c*") && script)
        read_script(hook, script);
    else
        hook->does_more_than_sleep = program && !text_is_one_of(text_base_name(program), idle_programs);
}

PreStop pre_stop_read(const json_t *container)
{
    const json_t *handler = TREE_AT(container, "lifecycle", "preStop");
    const int64_t sleep = tree_integer(TREE_AT(handler, "sleep", "seconds"), 0);
    PreStop hook = {
        .exists = handler != NULL,
        .does_more_than_sleep = TREE_AT(handler, "httpGet") != NULL,
        .sleep_seconds = sleep > 0 ? sleep : 0,
    };
    if (!TREE_AT(handler, "sleep") && TREE_AT(handler, "exec"))
        read_exec(&hook, TREE_AT(handler, "exec"));
    return hook;
}

int64_t pre_stop_time_left(const json_t *container, int64_t grace_period_seconds)
{
    const int64_t left = grace_period_seconds - pre_stop_read(container).sleep_seconds;
    return left > KUBELET_MINIMUM_SECONDS ? left : KUBELET_MINIMUM_SECONDS;
}
