"""`lastcall audit`, on pods that real controllers have made."""

import json

import pytest

from support.programs import LASTCALL, run
from support.waiting import wait_until

LACKING = {"grace-period-missing", "signal-path-missing"}


def pod_spec(gpu=True, sound=False, **fields):
    container = {"name": "main", "image": "trainer", "command": ["tini", "--", "train"] if sound else ["train"]}
    if gpu:
        container["resources"] = {"limits": {"nvidia.com/gpu": 1}}
    return {"containers": [container], "terminationGracePeriodSeconds": 300 if sound else 30, **fields}


def make(kind, version, namespace, name, spec, owner=None, **metadata):
    if owner:
        identity = {key: owner["metadata"][key] for key in ("name", "uid")}
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **identity}
        metadata["ownerReferences"] = [reference]
    metadata.update(namespace=namespace, name=name)
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


def pod(namespace, name, spec=None, **options):
    return make("Pod", "v1", namespace, name, spec or pod_spec(), **options)


def deployment(namespace, name, replicas):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod_spec()}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return make("Deployment", "apps/v1", namespace, name, spec)


def job(namespace, name, **options):
    spec = {"parallelism": 2, "template": {"spec": pod_spec(sound=True, restartPolicy="Never")}}
    return make("Job", "batch/v1", namespace, name, spec, **options)


def await_pods(api, namespace, count):
    wait_until(lambda: len(api.get(f"/api/v1/namespaces/{namespace}/pods")["items"]) == count, f"{count} pods")


def audit(cluster, *arguments):
    result = cluster.lastcall("audit", "-o", "json", *arguments)
    assert result.stderr == ""
    return result.returncode, json.loads(result.stdout)


def by_owner(report):
    return {
        f"{workload['kind']}/{workload['name']}": (workload["pods"], {each["rule"] for each in workload["findings"]})
        for workload in report["workloads"]
    }


@pytest.fixture
def group_kind(api):
    """A kind that lastcall has never seen, and whose plural cannot be guessed."""
    version = {"name": "v2", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {"group": "audit.test", "scope": "Namespaced", "versions": [version]}
    spec["names"] = {"kind": "Corpus", "plural": "corpora"}
    definition = make("CustomResourceDefinition", "apiextensions.k8s.io/v1", None, "corpora.audit.test", spec)
    with api.temporary(definition):
        wait_until(lambda: api.answers("/apis/audit.test/v2/corpora") and api.answers("/apis/audit.test/v2"))
        yield "Corpus", "audit.test/v2"


def test_findings_are_grouped_by_top_level_owner(cluster, api, namespace, group_kind):
    api.create(deployment(namespace, "server", 3))
    top = api.create(make(*group_kind, namespace, "top", {}))
    middle = api.create(make(*group_kind, namespace, "middle", {}, owner=top))
    api.create(job(namespace, "one", owner=middle))
    api.create(job(namespace, "two", owner=middle))
    api.create(pod(namespace, "bare"))
    api.create(pod(namespace, "sound", pod_spec(sound=True)))
    api.create(pod(namespace, "cpu", pod_spec(gpu=False)))
    await_pods(api, namespace, 10)

    code, report = audit(cluster, "-n", namespace)
    assert code == 1
    assert by_owner(report) == {
        "Pod/bare": (1, LACKING),
        "Deployment/server": (3, LACKING),
        "Corpus/top": (4, {"replacement-policy-missing"}),
    }
    assert report["summary"] == {
        "pods": 10,
        "acceleratorPods": 9,
        "workloads": 4,
        "rejected": 2,
        "warned": 1,
        "rules": {"grace-period-missing": 2, "signal-path-missing": 2, "replacement-policy-missing": 1},
    }
    (of_jobs,) = report["workloads"][2]["findings"]
    assert (of_jobs["count"], of_jobs["example"]) == (2, {"kind": "Job", "name": "one"})

    text = cluster.lastcall("audit", "-n", namespace).stdout
    assert f"Deployment {namespace}/server: 3 accelerator pods\n  reject [grace-period-missing] 3 pods: " in text
    assert text.endswith("10 pods, 9 with accelerators, in 4 workloads: 2 in violation, 1 with warnings\n")


def test_it_agrees_with_check(cluster, api, namespace, tmp_path):
    manifest = pod(namespace, "bare")
    (tmp_path / "pod.json").write_text(json.dumps(manifest))
    api.create(manifest)
    checked = json.loads(run(LASTCALL, "check", "-f", tmp_path / "pod.json", "-o", "json").stdout)["findings"]
    audited = audit(cluster, "-n", namespace)[1]["workloads"][0]["findings"]
    keys = ("rule", "level", "field", "pointer", "reason", "fix")
    assert checked and [[each[key] for key in keys] for each in audited] == [[each[key] for key in keys] for each in checked]


def test_options_decide_the_exit_code(cluster, api, namespace, tmp_path):
    api.create(pod(namespace, "bare"))
    (tmp_path / "config").write_text(json.dumps({"validators": dict.fromkeys(LACKING, "warn")}))
    lenient = ["-n", namespace, "--config", tmp_path / "config"]
    assert audit(cluster, *lenient)[0] == 0
    assert audit(cluster, *lenient, "--strict")[0] == 1
    code, report = audit(cluster, "-n", namespace, "--after-mutation")
    assert (code, report["summary"]["workloads"], report["workloads"]) == (0, 1, [])


def test_pods_that_have_ended_or_are_ending_do_not_count(cluster, api, namespace):
    for phase in ("Succeeded", "Failed"):
        api.patch(api.create(pod(namespace, phase.lower())), {"status": {"phase": phase}}, subresource="status")
    api.delete(api.create(pod(namespace, "ending", pod_spec(nodeName="node"))))
    code, report = audit(cluster, "-n", namespace)
    assert (code, report["summary"]["pods"]) == (0, 0)


def test_scope_follows_kubectl(cluster, api, make_namespace, tmp_path):
    first, second = sorted([make_namespace(), make_namespace()])
    for namespace in (first, second):
        api.create(pod(namespace, "same-name", labels={"run": first}))

    def namespaces(*arguments):
        return [each["namespace"] for each in audit(cluster, "-l", f"run={first}", *arguments)[1]["workloads"]]

    config = cluster.write_kubeconfig(tmp_path / "config", {"token": cluster.token}, namespace=second)
    assert namespaces("-A") == [first, second]
    assert namespaces("--kubeconfig", config) == [second]
    assert namespaces("--kubeconfig", config, "--context", "local", "-n", first) == [first]


def test_odd_owners_are_taken_as_written(cluster, api, namespace):
    left = api.create(pod(namespace, "left"))
    right = api.create(pod(namespace, "right", owner=left))
    api.patch(left, {"metadata": pod(namespace, "left", owner=right)["metadata"]})
    stranger = {"apiVersion": "gone.test/v1", "kind": "Gone\x1b[2J", "metadata": {"name": "x", "uid": "1"}}
    api.create(pod(namespace, "orphan", owner=stranger))
    result = cluster.lastcall("audit", "-n", namespace)
    assert result.returncode == 1 and "3 pods, 3 with accelerators" in result.stdout
    assert "Gone\\x1b[2J" in result.stdout and "\x1b" not in result.stdout


def test_what_may_not_be_read_is_stated(cluster, api, namespace, tmp_path):
    api.create(job(namespace, "train"))
    await_pods(api, namespace, 2)
    config = cluster.write_kubeconfig(tmp_path / "config", {"token": cluster.token, "as": "erin"}, namespace)
    refused = cluster.lastcall("audit", "--kubeconfig", config)
    assert (refused.returncode, refused.stdout) == (2, "") and 'cannot list resource "pods"' in refused.stderr

    cluster.kubectl("create", "role", "r", "-n", namespace, "--verb=list", "--resource=pods")
    cluster.kubectl("create", "rolebinding", "r", "-n", namespace, "--role=r", "--user=erin")
    wait_until(lambda: cluster.lastcall("audit", "--kubeconfig", config).returncode != 2, "the role")
    _, report = audit(cluster, "--kubeconfig", config)
    assert report["summary"]["acceleratorPods"] == 2
    assert len(report["gaps"]) == 2 and all('cannot list resource "jobs"' in gap for gap in report["gaps"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-n", "no-such"], 'there is no namespace "no-such"'),
        (["-n", "kube-system"], "alone"),
        (["-l", "a in ("], "unable to parse"),
        (["--context", "other"], 'no context is named "other"; there are: local'),
        (["--kubeconfig", "absent"], "absent: No such file"),
        (["--request-timeout", "soon"], "such as 30s"),
    ],
)
def test_bad_usage_is_explained(cluster, arguments, expected):
    result = cluster.lastcall("audit", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and expected in result.stderr


def test_with_no_credentials_it_says_so():
    result = run(LASTCALL, "audit")
    assert result.returncode == 2 and "no cluster credentials" in result.stderr
