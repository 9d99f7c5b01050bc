"""The image's files, with no container engine."""

import re

import pytest

from support.programs import BUILD, ROOT, run, tool

SCRIPT = ROOT / "scripts" / "image"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("image")
    run(SCRIPT, "--root", directory, env={"LASTCALL_BUILD": BUILD}, check=True)
    return directory


def test_it_holds_no_program_but_ours_and_any_user_can_read_it(root):
    paths = list(root.rglob("*"))
    executable = {path.name for path in paths if path.is_file() and path.stat().st_mode & 0o111}
    assert {name for name in executable if ".so" not in name} == {"lastcall", "lastcall-init"}
    assert (root / "lastcall-hook.so").is_file()
    assert all(path.stat().st_mode & 0o006 == 0o004 for path in paths)


def test_lastcall_starts_with_nothing_but_the_image(root):
    if any(root.glob("lib/lib[at]san*")) or b"__sanitizer" in (root / "lastcall").read_bytes():
        pytest.skip("a sanitizer needs /proc")
    unshare = [tool("unshare"), "--map-root-user"]
    if run(*unshare, "true").returncode != 0:
        pytest.skip("user namespaces are not allowed here")
    result = run(*unshare, f"--root={root}", "/lastcall", "--version", env={"LD_LIBRARY_PATH": "/lib"}, check=True)
    assert result.stdout.startswith("lastcall ")


def test_the_last_stage_starts_from_nothing_and_is_not_root():
    last_stage = re.split(r"^FROM ", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)[-1].splitlines()
    assert last_stage[0] == "scratch"
    assert "USER 65532:65532" in last_stage


def test_a_missing_build_is_explained(tmp_path):
    result = run(SCRIPT, "--root", tmp_path, env={"LASTCALL_BUILD": tmp_path / "absent"})
    assert result.returncode == 2
    assert "cmake --build build" in result.stderr


def test_the_workflow_that_builds_it_is_valid():
    run(tool("actionlint"), *(ROOT / ".github/workflows").iterdir(), check=True)
