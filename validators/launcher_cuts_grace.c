/* Many launchers kill their workers on a clock of their own, whatever the grace period. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "validators/validator.h"
#include "workload/command.h"
#include "workload/pre_stop.h"

/* "Well before" is both this many seconds and half of the time that there is. */
enum { MARGIN_SECONDS = 10 };

typedef struct {
    const char *name;
    const char *programs[4]; /* Patterns, ending with NULL. */
    const char *subcommand;  /* What must follow a program that is not a Python module. */
    const char *image;       /* A pattern for images that run it when there is no command. */
    int64_t default_seconds;
    const char *option;
    const char *variable;         /* Holds the seconds. */
    const char *options_variable; /* Holds more options. */
    const char *advice;           /* Completes "Pass OPTION N" or "Set VARIABLE to N", or stands alone. */
} Launcher;

static const Launcher launchers[] = {
    {.name = "torchrun",
     .programs = {"torchrun", "torch.distributed.run", "torch.distributed.launch"},
     .default_seconds = 30,
     .option = "--shutdown-timeout",
     .variable = "TORCH_ELASTIC_SHUTDOWN_TIMEOUT",
     .advice = " (PyTorch 2.10 and older have no such setting)."},
    {.name = "mpirun",
     .programs = {"mpirun", "mpiexec"},
     .default_seconds = 1,
     .advice = "Open MPI has no setting for this, so save checkpoints on a schedule."},
    {.name = "vLLM",
     .programs = {"vllm", "vllm.entrypoints.*"},
     .subcommand = "serve",
     .image = "*vllm/vllm-openai*",
     .option = "--shutdown-timeout",
     .advice = ", in a version that has it."},
    {.name = "Ray",
     .programs = {"ray"},
     .subcommand = "start",
     .image = "*rayproject/ray*",
     .default_seconds = 1,
     .variable = "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S",
     .advice = ", in a version that has it."},
    {.name = "gunicorn",
     .programs = {"gunicorn"},
     .default_seconds = 30,
     .option = "--graceful-timeout",
     .options_variable = "GUNICORN_CMD_ARGS",
     .advice = "."},
};

static bool runs(const Launcher *launcher, const json_t *container)
{
    if (!command_is_stated(container) && launcher->image &&
        text_matches(TREE_TEXT(container, "image"), launcher->image))
        return true;
    Words words = {.container = container};
    bool after_program = false;
    bool after_install = false;
    for (const char *word; (word = words_next(&words));) {
        if (after_program && text_equal(word, launcher->subcommand))
            return true;
        after_program = !after_install && text_matches_any(text_base_name(word), launcher->programs);
        if (after_program && (!launcher->subcommand || strchr(text_base_name(word), '.')))
            return true;
        after_install = text_equal(word, "install");
    }
    return false;
}

/* A value that is no plain number, such as $TIMEOUT, shows that the author has seen to it. */
static int64_t read_seconds(const char *text)
{
    char *end = NULL;
    const double seconds = text ? strtod(text, &end) : 0;
    return text && end != text && seconds >= 0 && seconds < INT32_MAX ? (int64_t)seconds : INT32_MAX;
}

/* Python's parsers take an underscore for a dash. */
static bool is_option(const char *word, const char *option)
{
    for (; *option; word++, option++)
        if (*word != *option && !(*word == '_' && *option == '-'))
            return false;
    return *word == '\0';
}

static void read_option(const json_t *container, const char *option, int64_t *seconds)
{
    Words words = {.container = container};
    for (const char *word; (word = words_next(&words));)
        if (is_option(word, option))
            *seconds = read_seconds(words_next(&words));
}

static int64_t own_limit(const Launcher *launcher, const json_t *container)
{
    int64_t seconds = launcher->default_seconds;
    const json_t *environment = TREE_AT(container, "env");
    const json_t *variable = tree_find(environment, "name", launcher->variable);
    if (variable)
        seconds = read_seconds(TREE_TEXT(variable, "value"));
    if (launcher->variable)
        read_option(container, launcher->variable, &seconds);

    json_t *options = TREE_AT(tree_find(environment, "name", launcher->options_variable), "value");
    if (options) {
        AUTO_JSON json_t *as_container = json_pack("{s:[O]}", "args", options);
        read_option(as_container, launcher->option, &seconds);
    }
    if (launcher->option)
        read_option(container, launcher->option, &seconds);
    return seconds;
}

static char *make_fix(const Launcher *launcher, int64_t time_left)
{
    const int64_t seconds = time_left - MARGIN_SECONDS / 2;
    if (launcher->option)
        return text_format("Pass %s %" PRId64 "%s", launcher->option, seconds, launcher->advice);
    if (launcher->variable)
        return text_format("Set %s to %" PRId64 "%s", launcher->variable, seconds, launcher->advice);
    return text_copy(launcher->advice);
}

static void check(const Pod *pod, const Report *report)
{
    POD_CONTAINERS(container, pod) {
        const int64_t time_left = pre_stop_time_left(container->json, pod_grace_period(pod));
        for (const Launcher *launcher = launchers; launcher < launchers + ARRAY_SIZE(launchers); launcher++) {
            if (!runs(launcher, container->written))
                continue;
            const int64_t limit = own_limit(launcher, container->written);
            if (limit > time_left / 2 || time_left - limit < MARGIN_SECONDS)
                continue;
            AUTO_FREE char *fix = make_fix(launcher, time_left);
            report_add(report, report->level, report_container(report, container, "/command"), fix,
                       "%s in \"%s\" cuts its work off after %" PRId64 " s, though the pod allows %" PRId64
                       " s",
                       launcher->name, container->label, limit, time_left);
        }
    }
}

const Validator launcher_cuts_grace_validator = {
    .rule =
        {
            .id = "launcher-cuts-grace",
            .kind = RULE_VALIDATOR,
            .level = LEVEL_WARN,
            .summary = "A launcher will kill its workers well before the grace period ends.",
            .why = "torchrun and gunicorn allow their workers 30 s, mpirun and Ray about 1 s, and vLLM "
                   "aborts its requests at "
                   "once. A longer grace period helps none of them until its own limit is raised.",
            .fix = "Raise the launcher's own limit, which the warning names.",
        },
    .check_pod = check,
    .covers_whole_workload = true,
};
