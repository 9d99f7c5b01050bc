"""Pods and Jobs for the admission tests, and the chart's webhook entries pointed at a local server."""

import copy
from contextlib import ExitStack, contextmanager

from support import chart
from support.waiting import wait_until

APPLIED = "lastcall.dev/applied"
INJECT = {"lastcall.dev/inject": "enabled"}
SHIM = "/.lastcall/lastcall-init"
GPU = {"limits": {"nvidia.com/gpu": "1"}}


def container(name="main", resources=GPU, **fields):
    return {"name": name, "image": "app", "command": ["python", "train.py"], "resources": copy.deepcopy(resources), **fields}


def pod(namespace, *containers, name="subject", metadata=None, **spec):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        "spec": {"containers": list(containers) or [container()], **spec},
    }


def job(namespace, metadata=None, template_metadata=None, **spec):
    template = {"metadata": template_metadata or {}, "spec": {"restartPolicy": "Never", "containers": [container()], **spec}}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "subject", "namespace": namespace, **(metadata or {})},
        "spec": {"template": template},
    }


def is_mutated(obj):
    return APPLIED in obj["metadata"].get("annotations", {})


def attempt(api, obj):
    """The API server's answer to a dry-run create."""
    return api.request("POST", api.collection(obj) + "?dryRun=All", obj)


@contextmanager
def registered(cluster, webhook, **values):
    """Fails closed, so that no test passes because a call timed out."""
    api = cluster.api
    values = {**values, "webhook": {"failurePolicy": "Fail", "timeoutSeconds": 30}}
    mutating = cluster.create_namespace(labels=INJECT)
    enforcing = cluster.create_namespace(labels={"lastcall.dev/inject": "disabled", "lastcall.dev/validate": "enforce"})

    def state():
        admitted = attempt(api, pod(mutating))
        return admitted.status == 201 and is_mutated(admitted.json()), attempt(api, pod(enforcing)).status == 403

    try:
        with ExitStack() as stack:
            for configuration in chart.webhook_configurations(values, webhook.url, webhook.authority.bundle()):
                stack.enter_context(api.temporary(configuration))
            wait_until(lambda: state() == (True, True), "the API server to call the webhooks")
            yield
    finally:
        wait_until(lambda: state() == (False, False), "the API server to forget the webhooks")
        cluster.delete_namespace(mutating)
        cluster.delete_namespace(enforcing)
