"""The shim's files: how they are built, and how they get into a pod's volume."""

import os
import re
import shutil
import stat

import pytest
from support.programs import HOOK, INIT, ROOT, run, tool

MAX_SIZE = 100_000


def modes(directory):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in directory.iterdir()}


def test_installs_for_every_user(tmp_path):
    run("sh", "-c", 'umask 077; exec "$@"', "sh", INIT, "--install", tmp_path, check=True)
    assert modes(tmp_path) == {INIT.name: 0o555, HOOK.name: 0o555, "lastcall.lock": 0o444}
    for built in (INIT, HOOK):
        assert (tmp_path / built.name).read_bytes() == built.read_bytes()


def test_installs_again_while_the_shim_runs(container, volume):
    container.start("trainer")
    container.await_ready("trainer")
    lock = (volume / "lastcall.lock").stat().st_ino
    (volume / "lastcall-init.new").write_text("left by an attempt that was killed")
    run(INIT, "--install", volume, check=True)
    assert set(modes(volume)) == {INIT.name, HOOK.name, "lastcall.lock"}
    assert (volume / "lastcall.lock").stat().st_ino == lock
    assert container.stop() == 0


def test_installs_twice_as_any_user(root, node, volume):
    target = node / "target"
    target.mkdir()
    target.chmod(0o777)
    for _ in range(2):
        as_other = [tool("setpriv"), "--reuid=12345", "--regid=12345", "--clear-groups"]
        run(*as_other, volume / INIT.name, "--install", target, check=True)
    assert (target / INIT.name).stat().st_uid == 12345


def test_full_volume_leaves_no_half_file(container):
    (container.directory / "small").mkdir()
    script = f"mount -t tmpfs -o size=4k none small; {container.init[0]} --install small; echo $?; ls small"
    container.launch("sh", "-c", script)
    container.wait()
    assert container.read("stdout") == "1\n"
    assert "cannot write small/lastcall-init: no space left on device" in container.read("stderr")


def test_failure_names_the_file(tmp_path):
    result = run(INIT, "--install", tmp_path / "absent")
    assert (result.returncode, f"{tmp_path}/absent: no such file" in result.stderr) == (1, True)
    (tmp_path / "target").mkdir()
    result = run(shutil.copy(INIT, tmp_path), "--install", tmp_path / "target")
    assert (result.returncode, f"cannot read {tmp_path}/{HOOK.name}" in result.stderr) == (1, True)


def assert_small_and_hardened(built, strip, scratch):
    headers = run(
        tool("readelf"), "--wide", "--file-header", "--segments", "--dynamic", built, check=True
    ).stdout
    assert not re.search("NEEDED|INTERP|TEXTREL|TLS|RWE", headers)
    assert re.search(r"Type:\s+DYN", headers)
    assert "GNU_STACK" in headers
    run(tool(strip), "-o", scratch / "stripped", built, check=True)
    assert (scratch / "stripped").stat().st_size <= MAX_SIZE


@pytest.mark.parametrize("built", [INIT, HOOK], ids=lambda path: path.name)
def test_needs_no_library_and_is_small(built, tmp_path):
    assert_small_and_hardened(built, "strip", tmp_path)


def test_arm64_build(container, tmp_path):
    compiler, emulator = tool("aarch64-linux-gnu-gcc"), tool("qemu-aarch64")
    cross = ["-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_C_COMPILER={compiler}", "-DLASTCALL_WERROR=ON"]
    run(tool("cmake"), "-S", ROOT / "shim", "-B", tmp_path, *cross, check=True)
    run("cmake", "--build", tmp_path, check=True, timeout=600)
    for built in (INIT, HOOK):
        assert_small_and_hardened(tmp_path / built.name, "aarch64-linux-gnu-strip", tmp_path)

    os.mkdir(tmp_path / "volume")
    run(emulator, tmp_path / INIT.name, "--install", tmp_path / "volume", check=True)
    container.init = [emulator, tmp_path / "volume" / INIT.name]
    container.start("bash", "-c", "trap 'exit 7' TERM; trainer | tee log")
    assert container.stop("trainer") == 7
    container.assert_saved("trainer")
    assert "checkpoint saved" in container.read("log")
