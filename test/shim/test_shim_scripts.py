"""The stop signal finds the workload under any entrypoint script, once."""

import pytest
from support.programs import tool


@pytest.mark.parametrize(
    "script",
    [
        "trainer; echo next step >> events",
        "(trainer; echo next step >> events); echo next step >> events",
        "sh -c 'bash -c \"trainer; :\"; :'; echo next step >> events",
        "while true; do trainer; echo next step >> events; done",
        "trainer & wait; echo next step >> events",
        "trainer & tail -f /dev/null; echo next step >> events",
        "trainer & while true; do sleep 1; done",
        "saved=$(trainer); echo next step >> events",
        "yes | trainer; echo next step >> events",
        "yes | sh -c 'trainer; :'; echo next step >> events",
        "echo trainer | sh; echo next step >> events",
        "echo trainer | xargs trainer; echo next step >> events",
        "timeout 3600 trainer; echo next step >> events",
    ],
)
def test_script_without_trap_ends_after_the_checkpoint(container, shell, script):
    if script.startswith("timeout"):
        script = script.replace("timeout", f"{tool('timeout')} --foreground")
    container.start(*shell, script)
    assert container.stop("trainer") == 143
    container.assert_saved("trainer")
    assert "next step" not in container.events()


@pytest.mark.parametrize(
    "script",
    [
        "trainer 2>&1 | tee log",
        "trainer | cat | tee log",
        'trainer | while read -r line; do echo "$line" >> log; done',
        "exec > >(tee log); trainer",
        "trainer > >(tee log); :",
        "mkfifo pipe; tee log < pipe & trainer > pipe; :",
        "trap 'exit 1' TERM; trainer | tee log",
        "set -m; trainer | tee log",
        "(setsid --fork idler daemon; trainer) | tee log",
    ],
)
def test_log_keeps_the_last_line(container, script):
    container.start("bash", "-c", script)
    container.stop("trainer")
    container.assert_saved("trainer")
    assert container.read("log") == "trainer: checkpoint saved\n"
    assert container.read("stderr") in ("", "Terminated\n")


def test_reader_that_never_reads_is_signalled_after_its_writer(container, shell):
    container.start(*shell, "trap 'exit 7' TERM; trainer | idler reader")
    assert container.stop("trainer", "reader") == 7
    container.assert_saved("trainer")


def test_reader_does_not_wait_for_a_writer_whose_turn_cannot_come(container, shell):
    container.start(*shell, "trap 'exit 7' TERM; ( (idler daemon &); trainer) | cat")
    assert container.stop("trainer", "daemon") == 7
    container.assert_saved("trainer")


@pytest.mark.parametrize("outer", ['exec bash -c "$0"', 'bash -c "$0"; :'])
def test_shell_that_reads_its_own_child_is_a_wrapper(container, outer):
    container.start(
        "sh", "-c", outer, "while read -r line; do :; done < <(trainer); echo next step >> events"
    )
    assert container.stop("trainer") == 143
    container.assert_saved("trainer")
    assert "next step" not in container.events()


def test_deferred_trap_runs_after_the_checkpoint(container, shell):
    container.start(*shell, "trap 'echo trap ran >> events; exit 7' TERM; trainer; :")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer")
    container.assert_order("trainer saved", "trap ran")


def test_nested_deferred_traps_run_from_the_inside_out(container):
    container.write("inner.sh", "#!/bin/sh\ntrap 'echo inner >> events; exit 1' TERM\ntrainer\n")
    container.write("outer.sh", "#!/bin/bash\ntrap 'echo outer >> events; exit 2' TERM\n./inner.sh\n")
    container.start("./outer.sh")
    assert container.stop("trainer") == 2
    container.assert_order("trainer SIGTERM", "trainer saved", "inner", "outer")


TRAPS = [
    "kill $pid; wait $pid; exit 7",
    "kill $pid; exit 7",
    "/bin/kill $pid; exit 7",
    "date > /dev/null; kill $pid; exit 7",
    "sleep 0.5; kill $pid; exit 7",
    "sleep 0.3; sleep 0.3; kill $pid; wait $pid; exit 7",
    "trap : TERM; kill 0; exit 7",
    "exit 7",
]


@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize("wait", ["wait", "sleep 3600"])
def test_trap_and_shim_together_signal_once(container, shell, trap, wait):
    tool("kill")
    container.start(*shell, f"trap '{trap}' TERM; trainer & pid=$!; {wait}; :")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer")


def test_trap_may_translate_the_signal(container, shell):
    container.start(*shell, "trap 'kill -USR1 $!; exit 7' TERM; trainer trainer 0 SIGTERM,SIGUSR1 & wait")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer", by="SIGUSR1")


def test_trap_keeps_its_own_order(container, shell):
    trap = "kill $first; wait $first; kill $second; exit 7"
    container.start(*shell, f"trap '{trap}' TERM; trainer second & second=$!; trainer first & first=$!; wait")
    assert container.stop("first", "second") == 7
    container.assert_saved("first", "second")
    container.assert_order("first saved", "second SIGTERM")


def test_server_runs_on_while_a_trap_drains(container, shell):
    answer = "until [ -e asked ]; do sleep 0.05; done; touch answered"
    server = f"sh -c 'echo server ready >> events; {answer}; sleep 3600'"
    trap = "touch asked; until [ -e answered ]; do sleep 0.05; done; exit 7"
    container.start(*shell, f"trap '{trap}' TERM; {server} & wait")
    assert container.stop("server") == 7


@pytest.mark.parametrize("inner", ["trainer; :", "trainer | cat", "trap : TERM; trainer; :"])
def test_turn_goes_on_below_the_child_that_a_trap_signals(container, shell, inner):
    container.start(*shell, f"trap 'kill $!; wait $!; exit 7' TERM; bash -c '{inner}' & wait")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer")


def test_signal_to_the_whole_group_is_not_repeated(container, shell):
    container.start(*shell, "trap 'trap : TERM; kill 0; exit 7' TERM; (trainer; :) & wait")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer")


def test_checkpoint_survives_a_trap_that_kills_the_log(container):
    container.start("bash", "-c", "trap 'kill 0' EXIT; trainer | tee log")
    container.stop("trainer")
    container.assert_saved("trainer")


def test_trap_that_kills_a_reader_still_ends_its_writer(container):
    container.start("bash", "-c", "trap 'kill $!; wait; exit 7' TERM; yes | idler reader & wait")
    assert container.stop("reader") == 7


def test_trap_that_tells_nobody_passes_the_turn_to_all(container, shell):
    container.start(*shell, "trap : TERM; trainer rank0 & trainer rank1 & wait; wait")
    container.stop("rank0", "rank1")
    container.assert_saved("rank0", "rank1")


def test_exit_trap_of_bash_does_not_cut_the_checkpoint(container):
    container.start("bash", "-c", "trap 'rm -f scratch' EXIT; trainer; echo next step >> events")
    assert container.stop("trainer") == 143
    container.assert_saved("trainer")


def test_shell_that_ignores_the_signal_passes_it_on(container, shell):
    container.start(*shell, "trap '' TERM; trainer trainer 5; exit $?")
    assert container.stop("trainer") == 5
    container.assert_saved("trainer")


def test_job_control_sees_no_stopped_job(container):
    container.start(
        "bash", "-c", "set -m; trap 'kill $!; wait $!; exit $?' TERM; trainer trainer 42 & wait $!"
    )
    assert container.stop("trainer") == 42
    container.assert_saved("trainer")


def test_job_control_with_a_deferred_trap(container):
    container.start("bash", "-c", "set -m; trap 'exit 7' TERM; trainer; :")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer")
