"""Fixtures for the tests that run real processes."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from support.api import Api
from support.control_plane import ControlPlane
from support.programs import Argument
from support.webhook import Webhook


@pytest.fixture(scope="session", autouse=True)
def no_ambient_cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """No test can reach the developer's own cluster, or the one in which CI runs."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("KUBECONFIG", str(home / "no-kubeconfig"))
        for name in list(os.environ):
            if name.startswith(("KUBERNETES_", "HELM_KUBE")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def cluster(no_ambient_cluster: None, tmp_path_factory: pytest.TempPathFactory) -> Iterator[ControlPlane]:
    """One control plane for the whole run. For other flags, enter a ControlPlane of your own."""
    if existing := os.environ.get("LASTCALL_TEST_CLUSTER"):
        yield ControlPlane.attach(Path(existing))
        return
    with ControlPlane(tmp_path_factory.mktemp("cluster")) as plane:
        yield plane


@pytest.fixture
def api(cluster: ControlPlane) -> Iterator[Api]:
    yield cluster.api
    cluster.start_api_server()  # In case the test failed while it was down.


@pytest.fixture
def make_namespace(cluster: ControlPlane) -> Iterator[Callable[..., str]]:
    """Makes namespaces that end with the test. It takes `name`, `labels` and `annotations`."""
    made: list[str] = []

    def make(name: str = "", **metadata: Any) -> str:
        made.append(cluster.create_namespace(name, **metadata))
        return made[-1]

    yield make
    cluster.start_api_server()
    for name in made:
        cluster.delete_namespace(name)


@pytest.fixture
def namespace(make_namespace: Callable[..., str]) -> str:
    return make_namespace()


@pytest.fixture
def serve(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Webhook]]:
    """Starts servers that end with the test. It takes what Webhook does, less the directory."""
    with ExitStack() as servers:

        def start(*arguments: Argument, **options: Any) -> Webhook:
            return servers.enter_context(Webhook(tmp_path_factory.mktemp("webhook"), *arguments, **options))

        yield start
