#include "shim/init/stop.h"

#include "shim/init/pipes.h"
#include "shim/init/proc.h"
#include "shim/init/report.h"
#include "shim/init/scan.h"
#include "shim/logic/survivors.h"
#include "shim/logic/turns.h"
#include "shim/sys/syscall.h"

enum {
    MAX_PAUSE_MS = 100,
    IDLE_TO_BUSY = 20,      /* While nothing happens, the checkpoint gets the CPU, however large the tree. */
    MAX_IDLE_MS = 1000,     /* A throttled look seems costly, and a stopped shell may be waiting. */
    REPORT_DELAY_MS = 1000, /* A helper that signals late does not report at once. */
    KILL_PATIENCE_MS = 2000,
};

/* There is one tree to stop, and the callbacks of Effects need to reach it. */
static struct {
    ProcessTree tree;
    Turns turns;
    Milliseconds signalled_at;
    Milliseconds grace;
    Milliseconds report_at;
    Milliseconds look_at;
    Milliseconds rested_at; /* No look before this, whatever happens */
    Milliseconds pause;
    bool forwarded; /* The child was signalled blindly. */
    bool acted;
} stop;

static void send(const Process *process, int signal)
{
    const bool repeat = stop.forwarded && process->pid == stop.turns.child && signal == stop.turns.signal;
    if (!repeat)
        proc_send(process, signal);
    stop.acted = true;
}

static void adopt_pipes(const Process *reader, const Process *owner)
{
    pipes_adopt(&stop.tree, reader, owner);
}

void stop_begin(int signal, bool from_outside, Milliseconds signalled_at, Milliseconds grace)
{
    turns_release(&stop.turns, &stop.tree);
    stop.turns = (Turns){.effects = {send, adopt_pipes}, .signal = signal, .from_outside = from_outside};
    stop.signalled_at = signalled_at;
    stop.grace = grace;
    stop.report_at = time_max(signalled_at + survivors_next_report(0, grace), sys_now() + REPORT_DELAY_MS);
    stop.look_at = 0;
    stop.forwarded = false;
}

/* What any init does, for when /proc is of no use or hides the child. */
static void forward_blindly(pid_t child)
{
    const Process *known = ptree_find(&stop.tree, child);
    if (child == 0 || stop.forwarded || (stop.turns.begun && known && known->marks.signal != 0))
        return;
    proc_send_to_child(child, stop.turns.signal);
    proc_send_to_child(child, SIGCONT);
    stop.forwarded = true;
}

/* False if there is no point in waiting any longer. */
static bool report_if_due(Milliseconds now)
{
    const Milliseconds elapsed = now - stop.signalled_at;
    if (stop.turns.killing) {
        if (now < stop.turns.kill_at + KILL_PATIENCE_MS)
            return true;
        report_survivors(&stop.tree, true, elapsed, stop.grace);
        return false;
    }
    if (stop.turns.signal != 0 && now >= stop.report_at) {
        report_survivors(&stop.tree, false, elapsed, stop.grace);
        stop.report_at = stop.signalled_at + survivors_next_report(elapsed, stop.grace);
    }
    return true;
}

static void schedule(Milliseconds began, bool eventful)
{
    const Milliseconds now = sys_now();
    const Milliseconds cost = now - began;
    stop.pause = eventful ? 1 : time_min(2 * stop.pause + 1, MAX_PAUSE_MS);
    stop.rested_at = now + cost;
    const Milliseconds idle = time_max(cost, time_min(IDLE_TO_BUSY * cost, MAX_IDLE_MS));
    stop.look_at = now + time_max(stop.pause, eventful ? cost : idle);
    if (stop.turns.urgent)
        stop.rested_at = stop.look_at = now + 1;
    if (stop.turns.signal != 0 && !stop.turns.killing && stop.report_at < stop.look_at)
        stop.look_at = time_max(stop.report_at, stop.rested_at);
}

static bool look(const Family *family, Milliseconds began)
{
    const bool first = !stop.turns.begun;
    stop.turns.child = family->child;
    stop.acted = false;
    if (!scan_refresh(&stop.tree)) {
        turns_release(&stop.turns, &stop.tree);
        forward_blindly(family->child);
        stop.rested_at = stop.look_at = began + MAX_PAUSE_MS;
        return family->child != 0;
    }
    if (family->child == 0 && !family->has_children && !stop.tree.top.links.first_child)
        return false;
    if (first && !ptree_find(&stop.tree, family->child))
        forward_blindly(family->child);
    const Milliseconds now = sys_now();
    pipes_review(&stop.tree, now);
    turns_step(&stop.turns, &stop.tree, now);
    schedule(began, stop.acted || family->reaped);
    return report_if_due(now);
}

bool stop_step(Family *family, Milliseconds *wake_at)
{
    /* Only PID 1 answers for processes that are not its descendants. */
    if (family->child == 0 && !family->has_children && SYS(getpid) != 1)
        return false;
    const Milliseconds now = sys_now();
    if (family->reaped)
        stop.look_at = time_min(stop.look_at, stop.rested_at);
    if (now >= stop.look_at || (family->reaped && !family->has_children)) {
        if (!look(family, now))
            return false;
        family->reaped = false;
    }
    *wake_at = pipes_drain() ? now + 1 : stop.look_at;
    return true;
}
