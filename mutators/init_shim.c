/* Runs each long-running container under lastcall-init, so that the stop signal reaches its workload. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "mutators/mutator.h"
#include "mutators/replay.h"
#include "mutators/shim_delivery.h"
#include "shim/names.h"
#include "workload/command.h"
#include "workload/names.h"
#include "workload/pre_stop.h"
#include "workload/shim.h"

typedef struct {
    bool wraps_any;
    bool wraps_a_waiter;
    bool is_mounted;
    bool mains_hold_lock;
} Plan;

static bool will_wrap(const Pod *pod, const Container *container)
{
    return !shim_wraps(container->json) && !shim_container_obstacle(pod, container);
}

static bool waits(const Container *container)
{
    return !container->is_sidecar && (container->stops_last || !container->is_main);
}

static Plan make_plan(const Pod *pod)
{
    Plan plan = {.mains_hold_lock = true};
    POD_CONTAINERS(container, pod) {
        const bool wraps = will_wrap(pod, container);
        plan.wraps_any |= wraps;
        plan.wraps_a_waiter |= wraps && waits(container);
        plan.is_mounted |= shim_delivery_is_mounted(container->json);
        if (!container->is_sidecar && !waits(container) && !wraps && !shim_wraps(container->json))
            plan.mains_hold_lock = false;
    }
    return plan;
}

/* The shim's options, separated by spaces. The kubelet orders native sidecars by itself. */
static char *shim_options(const Pod *pod, const Container *container, bool mains_hold_lock)
{
    Buffer options = {0};
    buffer_format(&options, SHIM_OPTION_GRACE " %" PRId64,
                  pre_stop_time_left(container->json, pod_grace_period(pod)));
    if (waits(container)) {
        buffer_format(&options, " " SHIM_OPTION_ROLE " %s",
                      container->stops_last ? SHIM_ROLE_LAST : SHIM_ROLE_HELPER);
        /* With no way to see the main containers end, it lives as long as it did without lastcall. */
        const int64_t written = pod_spec_grace_period(TREE_AT(pod->written, "spec"));
        if (!mains_hold_lock)
            buffer_format(&options, " " SHIM_OPTION_HOLD " %" PRId64,
                          pre_stop_time_left(container->json, written));
    } else if (!container->is_sidecar) {
        buffer_append_text(&options, " " SHIM_OPTION_ROLE " " SHIM_ROLE_MAIN);
        if (text_equal(pod_annotation(pod, ANNOTATION_FAIL_ON_STOP), "true"))
            buffer_append_text(&options, " " SHIM_OPTION_FAIL_ON_STOP);
    }
    return buffer_take(&options);
}

static void wrap_command(Pod *pod, Container *container, const char *options, const Report *report)
{
    json_t *command = json_pack("[s]", SHIM_INIT_PATH);
    size_t length;
    for (const char *option; (option = text_next_item(&options, &length));)
        json_array_append_new(command, json_stringn(option, length));
    json_array_append_new(command, json_string("--"));
    json_array_extend(command, TREE_AT(container->json, "command"));
    json_object_set_new(pod_edit_container(pod, container), "command", command);
    report_add(report, LEVEL_CHANGE, report_container(report, container, "/command"), TO_SKIP(RULE_INIT_SHIM),
               "the shim delivers the stop signal in \"%s\" and waits for the real workload",
               container->label);
}

static void add_variable(Pod *pod, Container *container, const char *name, const char *value,
                         const Report *report, const char *reason)
{
    json_t *environment = tree_edit_array(pod_edit_container(pod, container), "env");
    AUTO_FREE char *field = text_format("/env/%zu", json_array_size(environment));
    json_array_append_new(environment, json_pack("{s:s, s:s}", "name", name, "value", value));
    report_add(report, LEVEL_CHANGE, report_container(report, container, field), TO_SKIP(RULE_INIT_SHIM),
               "%s", reason);
}

static void wrap(Pod *pod, Container *container, bool mains_hold_lock, const Report *report)
{
    AUTO_FREE char *options = shim_options(pod, container, mains_hold_lock);
    if (command_is_stated(container->json)) {
        wrap_command(pod, container, options, report);
    } else {
        add_variable(pod, container, SHIM_HOOK_VARIABLE, SHIM_HOOK_PATH, report,
                     "with no command to wrap, the hook starts the image's entrypoint under the shim");
        add_variable(pod, container, SHIM_OPTIONS_VARIABLE, options, report,
                     "the shim's options; the program sees neither variable");
    }
    shim_delivery_mount(pod, container, report);
}

static void mutate(Pod *pod, const Report *report)
{
    const Obstacle *obstacle = shim_pod_obstacle(pod);
    if (obstacle) {
        report_add(report, LEVEL_SKIP, report_spec(report, obstacle->field), obstacle->fix,
                   "no shim, since %s", obstacle->reason);
        return;
    }
    /* A copy of a mutated pod may have kept its wrapped commands and lost the installer. */
    Plan plan = make_plan(pod);
    if (plan.wraps_any || plan.is_mounted)
        plan.mains_hold_lock &= shim_delivery_add(pod, plan.wraps_a_waiter, report);

    POD_CONTAINERS(container, pod) {
        if (shim_wraps(container->json))
            continue;
        obstacle = shim_container_obstacle(pod, container);
        if (obstacle)
            report_add(report, LEVEL_SKIP, report_container(report, container, obstacle->field),
                       obstacle->fix, "no shim in \"%s\", since %s", container->label, obstacle->reason);
        else
            wrap(pod, container, plan.mains_hold_lock, report);
    }
}

/* Whether `wrapped` is `command` with the shim and its options put in at one place. */
static bool is_wrapped_form(const json_t *wrapped, const json_t *command)
{
    AUTO_JSON json_t *bare = json_array();
    bool found = false;
    bool inside = false;
    TREE_EACH(item, wrapped) {
        const char *text = json_string_value(item);
        if (!found && text_equal(text, SHIM_INIT_PATH))
            found = inside = true;
        else if (inside)
            inside = !text_equal(text, "--");
        else
            json_array_append(bare, item);
    }
    return found && json_equal(bare, command);
}

static void replay_wrapping(json_t *container, const json_t *old)
{
    json_t *wrapped = TREE_AT(old, "command");
    if (is_wrapped_form(wrapped, TREE_AT(container, "command")))
        json_object_set(container, "command", wrapped);
    if (shim_hooks(old)) {
        replay_item(container, old, "env", SHIM_HOOK_VARIABLE);
        replay_item(container, old, "env", SHIM_OPTIONS_VARIABLE);
    }
}

static void replay(json_t *pod, const json_t *old)
{
    shim_delivery_replay(pod, old);
    replay_containers(pod, old, replay_wrapping);
}

const Mutator init_shim_mutator = {
    .rule =
        {
            .id = RULE_INIT_SHIM,
            .kind = RULE_MUTATOR,
            .level = LEVEL_CHANGE,
            .summary = "Runs each long-running container under lastcall-init.",
            .why = "A PID 1 with no handler never hears SIGTERM, and a shell does not pass it on, so the pod "
                   "uses its whole "
                   "grace period and is killed with its work unsaved. The shim delivers the signal down the "
                   "process tree and "
                   "waits for the real workload. A container with no command gets it through a loader hook.",
            .fix = "Name a container that needs no shim in the " ANNOTATION_HANDLES_SIGTERM
                   " annotation, or add init-shim to the " ANNOTATION_SKIP " annotation.",
        },
    .mutate_pod = mutate,
    .replay = replay,
};
