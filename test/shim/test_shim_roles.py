"""Helper containers stop after the main ones."""

import signal

import pytest
from shim_container import status_of
from support.waiting import wait_until


def start(make_container, role, *command, options=("--grace", 600)):
    container = make_container()
    container.start(*command, options=["--role", role, *options])
    container.await_ready(command[-1])
    return container


def assert_puts_the_signal_off(container, number=signal.SIGTERM):
    """The shim wakes many times after the signal, and the workload has still not had it."""
    shim = container.pid()

    def wakes():
        return int(status_of(shim)["voluntary_ctxt_switches"])

    before, events = wakes(), container.events()
    container.send(number)
    wait_until(lambda: not container.running() or wakes() > before + 10)
    assert container.running()
    assert container.events() == events


@pytest.mark.parametrize(
    ("role", "command"),
    [("helper", ["idler"]), ("helper", ["sh", "-c", 'trainer "$0"; :']), ("last", ["trainer"])],
)
def test_waits_for_every_main_container(make_container, role, command):
    mains = [start(make_container, "main", "trainer", name) for name in ("first", "second")]
    helper = start(make_container, role, *command, "proxy")
    mains[0].stop()
    assert_puts_the_signal_off(helper)
    mains[1].stop()
    helper.wait()
    if command != ["idler"]:
        helper.assert_saved("proxy")


def test_waits_for_a_main_container_in_which_the_shim_stepped_aside(make_container):
    main = start(make_container, "main", "sh", "-c", 'true || kill 0; exec trainer "$0"', "main")
    assert "lastcall-init" not in status_of(main.pid())["Name"]
    helper = start(make_container, "helper", "idler", "proxy")
    assert_puts_the_signal_off(helper)
    main.stop()
    helper.wait()


@pytest.mark.parametrize("name", ["SIGQUIT", "SIGUSR1", "SIGWINCH"])
def test_stopsignal_of_the_image_waits_too(make_container, name):
    main = start(make_container, "main", "trainer", "main")
    last = make_container()
    last.start("trainer", "proxy", 0, name, options=["--role", "last", "--grace", 600])
    last.await_ready("proxy")
    assert_puts_the_signal_off(last, signal.Signals[name])
    main.stop()
    assert last.wait() == 0
    last.assert_saved("proxy", by=name)


def test_reload_signal_is_not_put_off(make_container):
    start(make_container, "main", "trainer", "main")
    last = start(make_container, "last", "listener", "proxy")
    last.send(signal.SIGHUP)
    last.exec("sh", "-c", "kill -USR1 1")
    last.await_events("proxy SIGHUP", "proxy SIGUSR1")


def test_helper_with_a_handler_hears_at_once(make_container):
    start(make_container, "main", "trainer", "main")
    helper = start(make_container, "helper", "trainer", "proxy")
    assert helper.stop() == 0


def test_killed_main_container_is_not_waited_for(make_container):
    main = start(make_container, "main", "trainer", "main")
    helper = start(make_container, "helper", "idler", "proxy")
    assert_puts_the_signal_off(helper)
    main.kill()
    assert helper.wait() == 143


def test_wait_ends_within_the_grace_period(make_container):
    main = start(make_container, "main", "trainer", "main")
    helper = start(make_container, "last", "trainer", "proxy", options=["--grace", 1, "--hold", 600])
    assert helper.stop() == 0
    assert main.running()


def test_hold_waits_for_a_main_container_without_the_shim(make_container):
    helper = start(make_container, "helper", "idler", "proxy", options=["--grace", 600, "--hold", 300])
    assert_puts_the_signal_off(helper)


def test_without_the_lock_nobody_waits(make_container, volume):
    (volume / "lastcall.lock").unlink()
    start(make_container, "main", "trainer", "main")
    assert start(make_container, "last", "trainer", "proxy").stop() == 0


def test_lock_works_on_a_read_only_mount(make_container, volume):
    def start_read_only(role, name):
        container = make_container()
        mount = f"mount --bind {volume} {volume} && mount -o remount,bind,ro {volume}"
        container.launch(
            "sh", "-c", f"{mount} && exec {container.init[0]} --grace 600 --role {role} -- idler {name}"
        )
        container.await_ready(name)
        return container

    main, helper = start_read_only("main", "main"), start_read_only("helper", "proxy")
    assert_puts_the_signal_off(helper)
    main.stop()
    assert helper.wait() == 143
