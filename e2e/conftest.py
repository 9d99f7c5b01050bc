"""Fixtures for the scenarios on kind."""

import os
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import images
from harness.cluster import GPU, NAMESPACE_LABEL, Cluster
from harness.release import NAMESPACE, Release
from harness.workloads import Workloads

CLUSTER = pytest.StashKey[Cluster]()
FIGURES = pytest.StashKey[list[tuple[str, str, str]]]()


@pytest.fixture(scope="session")
def cluster(pytestconfig: pytest.Config) -> Cluster:
    if "LASTCALL_E2E_STATE" not in os.environ:
        pytest.skip("these scenarios disrupt a cluster, so only e2e/run starts them")
    kind = Cluster(os.environ["KIND_CLUSTER_NAME"], Path(os.environ["LASTCALL_E2E_STATE"]))
    pytestconfig.stash[CLUSTER] = kind
    for leftover in kind.items(f"/api/v1/namespaces?labelSelector={NAMESPACE_LABEL}"):
        kind.delete_namespace(leftover["metadata"]["name"])
    kind.advertise(GPU, 16)
    return kind


@pytest.fixture(scope="session")
def workloads(cluster: Cluster, tmp_path_factory: pytest.TempPathFactory) -> Workloads:
    return Workloads(images.workload(cluster, tmp_path_factory.mktemp("workload")))


@pytest.fixture(scope="session")
def release(cluster: Cluster, tmp_path_factory: pytest.TempPathFactory) -> Release:
    """In whatever state the last scenario left it. See `installed`."""
    return Release(cluster, images.lastcall(cluster, tmp_path_factory.mktemp("image")))


@pytest.fixture(scope="module")
def installed(release: Release) -> Release:
    """The release, with the values of e2e/values.yaml as the module begins."""
    release.install()
    return release


@pytest.fixture(scope="module")
def make_namespace(cluster: Cluster) -> Iterator[Callable[..., str]]:
    """Makes namespaces that end with the module. It takes `labels` and `annotations`."""
    made: list[str] = []

    def make(labels: dict[str, str] | None = None, annotations: dict[str, str] | None = None) -> str:
        made.append(cluster.create_namespace(labels, annotations))
        return made[-1]

    yield make
    for name in made:
        cluster.delete_namespace(name)


@pytest.fixture(scope="session")
def figure(pytestconfig: pytest.Config) -> Callable[[str, str, str], None]:
    """Adds a row to the closing table: the scenario, without lastcall, and with it."""
    return lambda *row: pytestconfig.stash.setdefault(FIGURES, []).append(row)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(key=lambda item: item.get_closest_marker("last") is not None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """A failure comes with the cluster's state, since the cluster may be gone when it is read."""
    report = (yield).get_result()
    if report.failed and (kind := item.config.stash.get(CLUSTER, None)):
        for command in (
            "get pods --all-namespaces --output=wide",
            "get events --all-namespaces --field-selector=type=Warning --sort-by=.lastTimestamp",
            f"logs --namespace={NAMESPACE} --selector=app.kubernetes.io/name=lastcall --prefix --tail=15",
        ):
            result = kind.kubectl(*command.split(), check=False)
            report.sections.append((f"kubectl {command}", (result.stdout + result.stderr)[-8000:]))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if figures := config.stash.get(FIGURES, None):
        rows = [("Scenario", "Without lastcall", "With lastcall"), *figures]
        widths = [max(map(len, column)) for column in zip(*rows)]
        terminalreporter.section("figures")
        for row in rows:
            terminalreporter.write_line("   ".join(map(str.ljust, row, widths)).rstrip())
