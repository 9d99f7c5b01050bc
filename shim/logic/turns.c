#include "shim/logic/turns.h"

#include "shim/logic/probe.h"

enum {
    DRAIN_MS = 2000,      /* For a pipe's reader to finish after the last writer has gone */
    SHORT_DRAIN_MS = 500, /* The same, when no writer was ever seen */
    NEWBORN_TICKS = 5,    /* Of CPU. A busy subshell may have a trap of its own. */
};

/* The shim's child starts or, if it has already died of the signal, its orphans do. So do visitors,
 * which `kubectl exec` started, unless the signal came from inside: one may then be the preStop hook
 * that sent it, and as soon as that ends the kubelet sends SIGTERM. */
static void begin(Turns *turns, const ProcessTree *tree, Milliseconds now)
{
    EACH_DESCENDANT(process, &tree->top) {
        const bool is_child = process->pid == turns->child;
        const bool is_root = process->links.parent == &tree->top;
        const bool is_visitor = process->parent == 0;
        const bool starts = is_child || (is_root && (is_visitor ? turns->from_outside : turns->child == 0));
        process->marks = (Marks){
            .turn = starts ? TURN_DUE : TURN_NONE,
            .member = true,
            .original = true,
            .had_handler = process->kind == PROCESS_PROGRAM && (process->caught & SIGNAL_BIT(SIGTERM)),
            .foreground = is_child,
        };
    }
    turns->begun = true;
    turns->kill_at = now + TURNS_LINGER_MS;
}

/* An image's STOPSIGNAL is meant for its main program. Others get it only if they expect it. */
static int signal_for(const Turns *turns, const Process *process)
{
    if (process->marks.signal != 0)
        return process->marks.signal;
    if (turns->signal == 0 || turns->workload_over)
        return SIGTERM;
    return process->pid == turns->child || process_handles(process, turns->signal) ? turns->signal : SIGTERM;
}

/* `tee` ends by itself after the last line of the log. A reader that does not is signalled then. */
static bool spare_reader(const Turns *turns, const ProcessTree *tree, Process *process, Milliseconds now)
{
    if (process->input == 0 || process->marks.signal != 0 || process->pid == turns->child)
        return false;
    /* It is a wrapper, as in `while read line; do ...; done < <(train)`. */
    if (process->links.first_child && ptree_has_writer(tree, process->input, process, WRITER_DESCENDANT))
        return false;
    /* A shell that waits for the reader keeps every other writer's turn from ever coming. */
    const WriterKind kind = process->links.parent->marks.handles ? WRITER_STOPPING : WRITER_ANY;
    if (ptree_has_writer(tree, process->input, process, kind))
        process->marks.spared_until = now + DRAIN_MS;
    else if (process->marks.spared_until == 0)
        process->marks.spared_until = now + SHORT_DRAIN_MS;
    return now < process->marks.spared_until;
}

static void deliver(const Turns *turns, Process *process, int signal)
{
    if (process->marks.signal == 0)
        turns->effects.send(process, signal);
    process->marks.signal = signal;
    probe_wake(process, &turns->effects);
}

static void pass_to_children(const Process *parent)
{
    ptree_name_heirs(parent);
    EACH_CHILD(child, parent)
        if (child->marks.turn == TURN_NONE)
            child->marks.turn = TURN_DUE;
}

/* A program may pass the signal to a wrapper or to `tee`, and leave when that has died of it. */
static void leave_family_to(const Turns *turns, const Process *program)
{
    EACH_DESCENDANT(process, program) {
        process->marks.stopping = true;
        process->marks.left_to = program->marks.holds_trap ? program->pid : 0;
    }
    EACH_DESCENDANT(process, program)
        if (process->links.first_child ||
            (process->input != 0 && process->input != process->links.parent->input))
            turns->effects.adopt_pipes(process, program);
}

static void take_turn(const Turns *turns, const ProcessTree *tree, Process *process, Milliseconds now)
{
    const int signal = signal_for(turns, process);
    const bool handles = process_handles(process, signal);
    const bool dies = !handles && !process_ignores(process, signal);
    /* A handler that has taken itself down is running: its parent passed the signal on and left. */
    const bool cleaning_up = signal == SIGTERM && process->marks.had_handler && !handles;

    /* dash would catch the signal, its parent's too, and forget it together with the traps. */
    if (process->marks.newborn) {
        process->marks.signal = 0;
        return;
    }
    if (dies && !cleaning_up && spare_reader(turns, tree, process, now))
        return;
    process->marks.turn = TURN_TAKEN;
    process->marks.handles = handles || cleaning_up;
    /* A reader is not spared if it has had its parent's `kill 0`. Nor is one with a handler, though in
     * Go and Node.js that may only exit. */
    const bool told = process->marks.signal != 0;
    if (process->links.first_child || (process->input != 0 && (told ? dies : handles)))
        turns->effects.adopt_pipes(process, process);
    if (handles && !process_is_relay(process))
        leave_family_to(turns, process);

    if (cleaning_up) {
        process->marks.signal = signal;
    } else if (handles && process_is_relay(process)) {
        probe_begin(process, now);
    } else {
        deliver(turns, process, signal);
        /* One that ignores the signal is a wrapper only if all it does is wait for a child. */
        const bool only_waits = process_is_relay(process) || process->waits_for == WAITS_FOR_CHILD;
        if (dies || (!handles && only_waits))
            pass_to_children(process);
    }
}

static bool runs_trap(const Process *shell)
{
    EACH_CHILD(child, shell)
        if (child->marks.heir_of != shell->pid)
            return true;
    return false;
}

static bool is_awaited(const ProcessTree *tree, const Process *process)
{
    const Marks *marks = &process->marks;
    if (marks->turn == TURN_NONE)
        return false;
    /* A spared reader. Its writer may be a leftover, whose turn must not wait for it. */
    if (marks->turn == TURN_DUE)
        return marks->original && !ptree_has_writer(tree, process->input, process, WRITER_ANY);
    if (marks->foreground || probe_is_freezing(process))
        return true;
    /* An idle shell, such as one that `kubectl exec` left open, has nothing to save. */
    return marks->handles && (!process_is_relay(process) || runs_trap(process));
}

static bool is_unclaimed_leftover(const ProcessTree *tree, const Process *process)
{
    const Process *parent = process->links.parent;
    return parent == &tree->top ||
           (parent->marks.turn == TURN_TAKEN && !parent->marks.handles && !parent->marks.foreground);
}

static bool is_left_to_parent(const Process *process)
{
    const Process *parent = process->links.parent;
    return parent->marks.stopping && (!process_is_relay(parent) || parent->marks.turn == TURN_NONE);
}

/* It may have the program's output open, and then the trap would never run nor the workload end. */
static bool is_abandoned(const ProcessTree *tree, const Process *process)
{
    return process->marks.left_to != 0 && process->links.parent == &tree->top &&
           !ptree_find(tree, process->marks.left_to);
}

static bool is_newborn(const Process *process)
{
    if (process->marks.frozen_for != 0 && process->state == 'T')
        return process->marks.newborn;
    return process->kind == PROCESS_SHELL && process->forked && process_handles(process, SIGTERM) &&
           (process->state == 'R' || process->state == 'D') && !process->links.first_child &&
           process->cpu_time < NEWBORN_TICKS;
}

static bool is_released(const ProcessTree *tree, const Process *process)
{
    if (process->marks.frozen_for == 0)
        return false;
    const Process *shell = ptree_find(tree, process->marks.frozen_for);
    return !shell || !probe_is_freezing(shell);
}

static void visit(const Turns *turns, const ProcessTree *tree, Process *process, Milliseconds now)
{
    Marks *marks = &process->marks;
    const bool released = is_released(tree, process);
    if (released && marks->signal == 0)
        marks->signal = probe_heard_signal(process);

    /* A look is not atomic: an orphan's shell may have been read just before it forwarded and ended. What
     * it sent is known only on release. */
    const bool held = marks->frozen_for != 0 && !released;
    const bool orphaned_heir = marks->heir_of != 0 && marks->heir_of != process->links.parent->pid;
    const bool leftover = turns->workload_over && is_unclaimed_leftover(tree, process);
    const bool abandoned = is_abandoned(tree, process);
    if (marks->turn == TURN_NONE && !held && (marks->signal != 0 || orphaned_heir || abandoned || leftover))
        marks->turn = TURN_DUE;
    marks->holds_trap = marks->holds_trap || abandoned;
    marks->stopping = marks->stopping || marks->turn != TURN_NONE || is_left_to_parent(process);

    if (marks->turn == TURN_DUE)
        take_turn(turns, tree, process, now);
    probe_advance(tree, process, signal_for(turns, process), &turns->effects, now);

    /* A shell that is itself being watched stays stopped until its own children are. */
    if (is_released(tree, process) && marks->probe.stage != PROBE_FREEZING)
        probe_wake(process, &turns->effects);
    /* Its jobs would otherwise wait for ever on a shell that will do nothing more. */
    if (turns->workload_over && marks->turn == TURN_TAKEN && process_is_relay(process) &&
        !is_awaited(tree, process) && marks->probe.stage == PROBE_NONE)
        pass_to_children(process);
}

/* Parents come first, so a turn goes down any number of wrappers in one walk. True if anyone is
 * still waited for. */
static bool walk(Turns *turns, const ProcessTree *tree, Milliseconds now)
{
    bool waiting = turns->child != 0;
    turns->urgent = false;
    EACH_DESCENDANT(process, &tree->top)
        process->marks.newborn = is_newborn(process);
    EACH_DESCENDANT(process, &tree->top) {
        visit(turns, tree, process, now);
        waiting = waiting || is_awaited(tree, process);
        turns->urgent = turns->urgent || probe_is_freezing(process);
    }
    return waiting;
}

void turns_step(Turns *turns, const ProcessTree *tree, Milliseconds now)
{
    if (!turns->begun) {
        begin(turns, tree, now);
        turns->workload_over = turns->signal == 0;
    }
    if (!turns->killing) {
        const bool waiting = walk(turns, tree, now);
        /* Only a stop signal grants the grace period. A Job that is done must not wait for a daemon. */
        if (turns->signal != 0 && (waiting || !turns->workload_over))
            turns->kill_at = now + TURNS_LINGER_MS;
        if (!waiting && !turns->workload_over)
            turns->workload_over = turns->urgent = true;
        turns->killing = now >= turns->kill_at;
    }
    if (turns->killing) {
        turns->urgent = false;
        EACH_DESCENDANT(process, &tree->top)
            turns->effects.send(process, SIGKILL);
    }
}

void turns_release(const Turns *turns, const ProcessTree *tree)
{
    EACH_DESCENDANT(process, &tree->top) {
        Marks *marks = &process->marks;
        if (marks->probe.stage != PROBE_NONE)
            deliver(turns, process, signal_for(turns, process));
        else if (marks->frozen_for != 0)
            probe_wake(process, &turns->effects);
        marks->probe.stage = PROBE_NONE;
    }
}
