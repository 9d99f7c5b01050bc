"""Programs that run in the containers of the shim's tests. Each notes what happens to it in one file."""

import os
import signal
import sys
import time


def note(event):
    with open("events", "a") as events:
        events.write(event + "\n")


def catch(name, *names):
    received = []

    def handler(number, _frame):
        received.append(number)
        note(f"{name} {signal.Signals(number).name}")

    for each in names:
        signal.signal(signal.Signals[each], handler)
    return received


def until(condition):
    while not condition():
        time.sleep(0.02)


def spawn(*command, **options):
    import subprocess  # Slow to load, and few actors need it.

    return subprocess.Popen(command, **options)


def save(name):
    """Takes a moment even when not held, so that a second signal or an early exit has its chance."""
    time.sleep(0.3)
    until(lambda: not os.path.exists(f"hold-{name}"))
    print(f"{name}: checkpoint saved", flush=True)
    note(f"{name} saved")


def trainer(name="trainer", status="0", signals="SIGTERM"):
    """Saves a checkpoint on any of these signals, and exits."""
    received = catch(name, *signals.split(","))
    note(f"{name} ready")
    until(lambda: received)
    save(name)
    return int(status)


def tidy_trainer(name):
    """Takes its handler down for the checkpoint, so a second SIGTERM would kill it."""
    received = catch(name, "SIGTERM")
    note(f"{name} ready")
    until(lambda: received)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    note("handler removed")
    save(name)


def sigwaiter(name):
    """Takes SIGTERM in sigwait(), and so shows no handler. Stops its worker after its own checkpoint."""
    worker = spawn("trainer", "worker")
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    note(f"{name} ready")
    signal.sigwait([signal.SIGTERM])
    note(f"{name} SIGTERM")
    save(name)
    worker.terminate()
    return worker.wait()


def idler(name):
    note(f"{name} ready")
    time.sleep(3600)


def stubborn(name):
    """Ignores SIGTERM, and ends only when a file says so."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    note(f"{name} ready")
    until(lambda: os.path.exists(f"end-{name}"))
    note(f"{name} ended")


def immortal(name):
    """Handles SIGTERM, and carries on."""
    catch(name, "SIGTERM")
    idler(name)


def listener(name):
    """Notes reload signals, and stops on SIGTERM."""
    catch(name, "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGRTMAX")
    return trainer(name)


def orderly(name, *command):
    """Saves first, and only then stops its child, which has a session of its own as torchrun's do."""
    child = spawn(*command, start_new_session=True)
    trainer(name)
    os.killpg(child.pid, signal.SIGTERM)
    return child.wait()


def deserter(*command):
    """Exits on SIGTERM and leaves its child running, as sshd leaves its sessions."""
    received = catch("deserter", "SIGTERM")
    session = spawn(*command, stdin=-1, stdout=-1, start_new_session=True)
    note("deserter ready")
    until(lambda: received or session.poll())


def quitter(*command):
    """Catches SIGTERM only to exit, as the runtimes of Node.js and Go do for a program with no handler."""
    received = catch("quitter", "SIGTERM")
    if command:
        spawn(*command)
    note("quitter ready")
    until(lambda: received)


def forward(name, command):
    """Starts a child, and returns it once SIGTERM has been passed on to it."""
    received = catch(name, "SIGTERM")
    child = spawn(*command)
    note(f"{name} ready")
    until(lambda: received)
    child.terminate()
    return child


def forwarder(*command):
    """Passes SIGTERM to its child alone, and ends with that child, as npm does."""
    forward("forwarder", command).wait()


def hasty(*command):
    """Forwards SIGTERM, and leaves as soon as its child has taken its handler down."""
    forward("hasty", command)
    until(lambda: "handler removed" in open("events").read())


def capturer(*command):
    """Has no handler, and collects its child's output, as `conda run` does."""
    spawn(*command, stdout=-1, stderr=-1).communicate()


def closer(*command):
    """On SIGTERM, ends its child by closing the pipe that the child writes to."""
    child = spawn(*command, stdout=-1)
    trainer("closer")
    child.stdout.close()
    child.wait()


def chatty(name):
    """Prints more than a pipe holds during its checkpoint."""
    received = catch(name, "SIGTERM")
    note(f"{name} ready")
    until(lambda: received)
    print("secret " * 100_000)
    save(name)


def console():
    received = catch("console", "SIGINT")
    note("console foreground" if os.tcgetpgrp(0) == os.getpgrp() else "console background")
    note(f"console read {input()}")
    note(f"console read {input()}")
    until(lambda: received)
    time.sleep(0.3)


def orphan_maker():
    """Ends when its orphans, which exit 9, have left the process table."""
    pids = spawn(
        "sh", "-c", "for i in 1 2 3; do (sleep 0.1; exit 9) & echo $!; done", stdout=-1
    ).communicate()[0]
    until(lambda: not any(os.path.exists(b"/proc/" + pid) for pid in pids.split()))


def device_holder(name, *devices):
    """Holds devices, and hangs in a second thread while the first merely waits."""
    import ctypes
    import threading

    for device in devices:
        os.open(device, os.O_RDONLY)
    catch(name, "SIGTERM")
    # A thread is in uninterruptible sleep until the child of its vfork executes something, and this
    # child first opens a named pipe that has no writer.
    os.mkfifo("never")
    libc = ctypes.CDLL(None)
    actions = ctypes.create_string_buffer(256)
    libc.posix_spawn_file_actions_init(actions)
    libc.posix_spawn_file_actions_addopen(actions, 0, b"never", os.O_RDONLY, 0)
    words = (ctypes.c_char_p * 2)(b"true", None)
    thread = threading.Thread(target=libc.posix_spawn, args=(None, b"/bin/true", actions, None, words, None))
    thread.start()
    until(lambda: "State:\tD" in open(f"/proc/self/task/{thread.native_id}/status").read())
    idler(name)


ACTORS = {
    actor.__name__.replace("_", "-"): actor
    for actor in (
        *(trainer, tidy_trainer, sigwaiter, idler, stubborn, immortal, listener, orderly, deserter, hasty),
        *(quitter, forwarder, capturer, closer, chatty, console, orphan_maker, device_holder),
    )
}


def main(name):
    sys.exit(ACTORS[name](*sys.argv[1:]))
