"""AdmissionReviews to post to the webhook."""

import base64
import json
from typing import Any

from support.api import Object

UID = "705ab4f5-6393-41e8-b7cc-42010a800002"


def container(name: str = "main", gpus: int = 1, **fields: Any) -> Object:
    resources = {"limits": {"nvidia.com/gpu": str(gpus)}} if gpus else {}
    return {"name": name, "image": "trainer", "command": ["python", "train.py"], "resources": resources, **fields}


def pod(*containers: Object, **metadata: Any) -> Object:
    """A pod with the API server's default grace period. By default it asks for a GPU."""
    spec = {"terminationGracePeriodSeconds": 30, "containers": list(containers) or [container()]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trainer", **metadata}, "spec": spec}


def review(obj: Object) -> bytes:
    """The review of the object's creation."""
    group, _, version = obj["apiVersion"].rpartition("/")
    request = {
        "uid": UID,
        "kind": {"group": group, "version": version, "kind": obj["kind"]},
        "resource": {"group": group, "version": version, "resource": obj["kind"].lower() + "s"},
        "namespace": "team",
        "operation": "CREATE",
        "object": obj,
    }
    whole = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return json.dumps(whole, separators=(",", ":")).encode()


def padded_review(size: int, filling: str = "string") -> bytes:
    """A GPU pod's review of about `size` bytes, nearly all of them of one kind."""
    if filling == "string":  # The API server escapes "<", which is how a pod of 1.4 MB becomes 8 MB.
        return review(pod(container(args=["<" * (size // 6)]))).replace(b"<", b"\\u003c")
    if filling == "variables":
        return review(pod(container(env=[{"name": f"V{i:07}", "value": "x" * 40} for i in range(size // 70)])))
    assert filling == "empty objects", filling
    return review(pod(container(env=[{}] * (size // 3))))


def patch_of(answer: Object) -> list[Object]:
    return json.loads(base64.b64decode(answer["response"].get("patch", "W10=")))
