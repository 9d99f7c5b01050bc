"""Which pods each scope and label selects, behind a real API server."""

import pytest
from workloads import INJECT, attempt, container, is_mutated, pod, registered

from support.webhook import Webhook

OPT_OUT = {"lastcall.dev/inject": "disabled"}
ENFORCE = {"lastcall.dev/validate": "enforce"}
SCOPES = ["opt-in", "accelerators", "all"]

# The namespace's labels, the pod's labels, whether it asks for a GPU, and the outcome in each scope.
CASES = [
    ({}, {}, True, ["untouched", "mutated", "mutated"]),
    ({}, {}, False, ["untouched", "untouched", "mutated"]),
    (INJECT, {}, True, ["mutated"] * 3),
    (INJECT, {}, False, ["mutated"] * 3),
    (OPT_OUT, {}, True, ["untouched"] * 3),
    (INJECT, OPT_OUT, False, ["untouched"] * 3),
    (INJECT, OPT_OUT, True, ["rejected"] * 3),
    ({**INJECT, "lastcall.dev/validate": "disabled"}, OPT_OUT, True, ["untouched"] * 3),
    ({**OPT_OUT, **ENFORCE}, {}, True, ["rejected"] * 3),
    ({**OPT_OUT, "lastcall.dev/validate": "enfroce"}, {}, True, ["warned"] * 3),
    (ENFORCE, {}, True, ["rejected", "mutated", "mutated"]),
]


@pytest.fixture(scope="module", params=SCOPES)
def scope(request, cluster, tmp_path_factory):
    with Webhook(tmp_path_factory.mktemp("webhook")) as server, registered(cluster, server, scope=request.param):
        yield request.param


def outcome(cluster, obj):
    result = cluster.kubectl("create", "--dry-run=server", "-f", "-", "-o", "yaml", stdin=obj, check=False)
    if result.returncode != 0:
        assert "would not stop properly" in result.stderr
        return "rejected"
    if "lastcall.dev/applied" in result.stdout:
        return "mutated"
    return "warned" if "lastcall" in result.stderr else "untouched"


@pytest.mark.parametrize(("namespace_labels", "pod_labels", "has_gpu", "outcomes"), CASES)
def test_selection(cluster, make_namespace, scope, namespace_labels, pod_labels, has_gpu, outcomes):
    main = container() if has_gpu else container(resources={})
    obj = pod(make_namespace(labels=namespace_labels), main, metadata={"labels": pod_labels})
    assert outcome(cluster, obj) == outcomes[SCOPES.index(scope)]


def test_kube_system_is_left_alone(api, scope):
    answer = attempt(api, pod("kube-system"))
    assert answer.status == 201 and not is_mutated(answer.json())
