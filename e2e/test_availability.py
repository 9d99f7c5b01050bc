"""lastcall's own disruptions, as the pods that are being created meanwhile see them."""

import base64
import ssl
from contextlib import contextmanager

import pytest

from harness.cluster import eventually
from harness.release import WEBHOOK
from harness.stream import Stream, failed_open
from harness.workloads import INJECT, has_shim, pod

SLEEP = ["sleep", "infinity"]


@pytest.fixture(scope="module")
def namespace(installed, make_namespace):
    return make_namespace(INJECT)


@pytest.fixture
def unnoticed(cluster, workloads, namespace, figure):
    """A block during which every new GPU pod must be mutated, validated and admitted."""

    @contextmanager
    def block(title):
        failed_before = failed_open(cluster)
        with Stream(cluster, namespace, workloads.spec(SLEEP, gpu=True)) as stream:
            yield stream
        total = len(stream.admitted) + len(stream.refused)
        figure(title, "", f"{len(stream.refused)} refused, {len(stream.unmutated)} unmutated of {total} pods")
        assert stream.refused == []
        assert stream.unmutated == []
        assert failed_open(cluster) == failed_before

    return block


@contextmanager
def every_replica_down(cluster, release):
    replicas = cluster.api.get(WEBHOOK)["spec"]["replicas"]
    cluster.api.patch(WEBHOOK, {"spec": {"replicas": 0}})
    try:
        eventually(lambda: not release.replicas(), "every replica to go")
        yield
    finally:
        cluster.api.patch(WEBHOOK, {"spec": {"replicas": replicas}})
        release.wait_serving()


def authorities(release):
    """The certificates in any caBundle."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for bundle in set(release.ca_bundles()):
        context.load_verify_locations(cadata=base64.b64decode(bundle).decode())
    return set(context.get_ca_certs(binary_form=True))


def test_killing_a_replica(cluster, installed, unnoticed):
    # The API server reuses one connection, so only killing each in turn is sure to hit its peer.
    with unnoticed("Each replica deleted in turn"):
        for replica in installed.replicas():
            cluster.api.delete(replica)
            eventually(lambda gone=replica: not cluster.api.find(gone), "the replica to go")
            installed.wait_serving()


def test_a_forced_ca_rotation(cluster, installed, unnoticed):
    old = authorities(installed)
    with unnoticed("Forced CA rotation"):
        cluster.lastcall("certs", "--rotate", "--namespace", "lastcall")
        eventually(lambda: old.isdisjoint(authorities(installed)), "the old CA to leave caBundle")


def test_with_every_replica_down_pods_are_admitted(cluster, installed, workloads, namespace):
    with every_replica_down(cluster, installed):
        failed_before = failed_open(cluster)
        admitted = cluster.api.create(pod(namespace, "gpu", workloads.spec(SLEEP, gpu=True)), dry_run=True)
        assert not has_shim(admitted)
        assert failed_open(cluster) > failed_before, "the alert on failing open reads this counter"
        assert cluster.lastcall("doctor", check=False).returncode == 1


def test_a_helm_upgrade(installed, unnoticed):
    before, trusted = {replica["metadata"]["uid"] for replica in installed.replicas()}, authorities(installed)
    with unnoticed("helm upgrade") as stream:
        installed.install(config={"gracePeriod": {"seconds": 150}})
    assert before.isdisjoint(replica["metadata"]["uid"] for replica in installed.replicas())
    assert [stream.admitted[end]["spec"]["terminationGracePeriodSeconds"] for end in (0, -1)] == [120, 150]
    assert authorities(installed) == trusted


def test_failing_closed_cannot_keep_lastcall_from_coming_back(cluster, installed, workloads, make_namespace):
    namespace = make_namespace()
    gpu, cpu = (pod(namespace, "probe", workloads.spec(SLEEP, gpu=gpu)) for gpu in (True, False))

    def create(manifest):
        return cluster.api.request("POST", cluster.api.collection(manifest) + "?dryRun=All", manifest)

    installed.install(scope="accelerators", webhook={"failurePolicy": "Fail"})
    with every_replica_down(cluster, installed):
        assert "failed calling webhook" in create(gpu).text
        assert create(cpu).status == 201
    eventually(lambda: create(gpu).status == 201, "GPU pods to be admitted again")
