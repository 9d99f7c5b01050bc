/* One process: what /proc says of it now, and what the shim remembers from one look to the next. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef int64_t Milliseconds;

static inline Milliseconds time_min(Milliseconds a, Milliseconds b)
{
    return a < b ? a : b;
}

static inline Milliseconds time_max(Milliseconds a, Milliseconds b)
{
    return a > b ? a : b;
}

typedef uint64_t SignalSet;
#define SIGNAL_BIT(number) ((SignalSet)1 << ((number)-1))

typedef enum {
    PROCESS_PROGRAM,
    PROCESS_SHELL,
    PROCESS_INIT, /* tini and its like */
} ProcessKind;

/* What a sleeping process waits for, where that matters. */
typedef enum {
    WAITS_FOR_OTHER,
    WAITS_FOR_CHILD,   /* wait4, waitid */
    WAITS_FOR_HANDLER, /* sigsuspend, which is how some shells wait for a child */
    WAITS_FOR_SIGNAL,  /* sigtimedwait, which hides the signals that it takes from every mask */
} WaitReason;

typedef enum {
    TURN_NONE,
    TURN_DUE,   /* It is next, and gets the signal as soon as that does no harm. */
    TURN_TAKEN, /* It has had the signal, from the shim or from its parent. */
} Turn;

typedef enum {
    PROBE_NONE,
    PROBE_FREEZING,  /* Its children are coming to a stop. */
    PROBE_LISTENING, /* It runs while they are stopped. */
    PROBE_HOLDING,   /* They run while it is stopped. */
} ProbeStage;

/* The shim's watch on what a shell does with the signal. See probe.h. */
typedef struct {
    ProbeStage stage;
    unsigned round;
    unsigned quiet_looks;
    unsigned children; /* When the hold began */
    Milliseconds stage_began;
    uint64_t reaped_faults; /* These two as they were before the signal */
    uint64_t stack_pointer;
} Probe;

typedef struct {
    Turn turn;
    int signal;        /* What it was sent; 0 before that */
    pid_t heir_of;     /* It takes the turn when this parent is gone. */
    pid_t left_to;     /* Once an orphan, it takes the turn when this program, which held a trap, is gone. */
    pid_t frozen_for;  /* The shim stopped it in order to watch this shell. */
    bool member;       /* It has been seen in the shim's tree. */
    bool original;     /* It was there when the stop began. */
    bool had_handler;  /* It caught SIGTERM then. */
    bool newborn;      /* A copy of a shell that has yet to drop the traps it was forked with */
    bool handles;      /* It is expected to act on the signal that it was sent. */
    bool stopping;     /* It has a turn, or is left to a program above it that has. */
    bool foreground;   /* It is the workload: never killed, always waited for. */
    bool holds_trap;   /* A shell puts its trap off until it has ended, and its output too. */
    SignalSet pending; /* When the shim stopped it */
    Milliseconds spared_until;
    Probe probe;
} Marks;

typedef struct Process Process;

/* Derived from one look by ptree_link(). */
typedef struct {
    Process *parent;
    Process *first_child;
    Process *next_sibling;
    uint32_t pipe_bucket; /* With the next, a hash table of `outputs` */
    uint32_t pipe_next[2];
    bool job_control; /* A shell that gives its jobs process groups, and sees them stop */
    bool in_foreground_job;
} Links;

struct Process {
    pid_t pid;
    pid_t parent; /* 0 for what the container runtime started */
    pid_t group;
    pid_t session;
    uid_t uid;
    gid_t gid;
    char state;  /* The kernel's letter; 'X' once it is gone */
    bool forked; /* It has executed nothing since its fork. */
    unsigned threads;
    ProcessKind kind;
    WaitReason waits_for;
    uint64_t started;       /* Clock ticks since boot. Tells a reused pid from its first owner. */
    uint64_t reaped_faults; /* Grows whenever it reaps a child. */
    uint64_t cpu_time;      /* In clock ticks, which are 10 ms */
    uint64_t stack_pointer; /* While it sleeps; 0 if unknown */
    uint64_t input;         /* The pipe on stdin, unless that is the container's own; or 0 */
    uint64_t outputs[2];    /* The pipes on stdout and stderr, or 0 */
    SignalSet caught;
    SignalSet ignored;
    SignalSet blocked;
    SignalSet pending;
    Marks marks;
    Links links;
};

/* A zombie is still there while any of its threads is: they hold its memory and devices. */
static inline bool process_is_gone(const Process *process)
{
    return process->state == 'X' || (process->state == 'Z' && process->threads <= 1);
}

static inline bool process_ignores(const Process *process, int signal)
{
    return (process->ignored & SIGNAL_BIT(signal)) != 0;
}

/* A blocked signal is being left for sigwait() or a signalfd. */
static inline bool process_handles(const Process *process, int signal)
{
    if (process->kind == PROCESS_INIT)
        return true;
    return !process_ignores(process, signal) && (process->waits_for == WAITS_FOR_SIGNAL ||
                                                 ((process->caught | process->blocked) & SIGNAL_BIT(signal)));
}

/* Shells and inits do no work of their own: they stand between the shim and the workload. */
static inline bool process_is_relay(const Process *process)
{
    return process->kind != PROCESS_PROGRAM;
}

/* All that the decisions can do to the world. */
typedef struct {
    void (*send)(const Process *process, int signal);
    /* Called before `owner` acts on the signal, so that those who write to `reader` outlive that. The
     * owner is the reader, or a program above it. */
    void (*adopt_pipes)(const Process *reader, const Process *owner);
} Effects;
