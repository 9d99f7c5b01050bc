#include "shim/init/role.h"

#include "shim/init/install.h"
#include "shim/init/scan.h"
#include "shim/names.h"
#include "shim/sys/syscall.h"

#include <sys/file.h>
#include <time.h>

enum {
    LOCK_ATTEMPTS = 50,
    LOCK_PAUSE_NS = 2 * 1000 * 1000,
    MAX_RESERVE_MS = 5000,      /* Of the grace period, for the container's own stop */
    INHERITED_DESCRIPTOR = 137, /* Clear of the numbers that scripts choose */
};

int role_open_lock(InitRole role, const char *const *environment)
{
    if (role == INIT_ROLE_NONE)
        return -ENOENT;
    Line path;
    install_locate(&path, SHIM_LOCK_NAME, environment);
    const int lock = sys_open(AT_FDCWD, path.bytes, O_RDONLY);
    if (lock < 0 || role != INIT_ROLE_MAIN)
        return lock;
    /* A helper has the lock for an instant when it looks. Nothing may hold up the workload for long. */
    const struct timespec pause = {.tv_nsec = LOCK_PAUSE_NS};
    for (int i = 0; i < LOCK_ATTEMPTS && SYS(flock, lock, LOCK_SH | LOCK_NB) == -EWOULDBLOCK; i++)
        SYS(nanosleep, &pause);
    return lock;
}

void role_pass_lock_on(InitRole role, const char *const *environment)
{
    if (role == INIT_ROLE_MAIN)
        SYS(fcntl, role_open_lock(role, environment), F_DUPFD, INHERITED_DESCRIPTOR);
}

/* As PID 1, a program without a handler never heard the signal, and served until the end. */
static bool was_deaf(pid_t child, int signal)
{
    Process process;
    if (!scan_process(child, &process))
        return false;
    /* A shell catches SIGINT while it waits, trap or no trap. */
    return !process_handles(&process, process.kind == PROCESS_SHELL && signal == SIGINT ? SIGTERM : signal);
}

Milliseconds role_patience(const InitOptions *options, pid_t child, int signal)
{
    if (options->role != INIT_ROLE_LAST && !(options->role == INIT_ROLE_HELPER && was_deaf(child, signal)))
        return 0;
    return options->grace - time_min(options->grace / 6, MAX_RESERVE_MS);
}

bool role_main_is_running(int lock)
{
    const long result = SYS(flock, lock, LOCK_EX | LOCK_NB);
    if (result == 0)
        SYS(flock, lock, LOCK_UN);
    return result == -EWOULDBLOCK;
}
