"""What the tests of mutate and check share."""

import json
from typing import Any

from support.programs import LASTCALL, ROOT, Argument, Result, run

EXAMPLES = ROOT / "examples"
THING = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: thing}\n"


def lastcall(*arguments: Argument, **options: Any) -> Result:
    return run(LASTCALL, *arguments, **options)


def mutated(*arguments: Argument, **options: Any) -> list[Any]:
    return json.loads(lastcall("mutate", "-o", "json", *arguments, check=True, **options).stdout)["items"]


def findings(*arguments: Argument, **options: Any) -> list[Any]:
    return json.loads(lastcall("check", "-o", "json", *arguments, **options).stdout)["findings"]


def gpu_pod(name: str = "train", container: str = "main", **spec: Any) -> dict[str, Any]:
    main = {
        "name": container,
        "image": "trainer",
        "command": ["sh", "-c", "train"],
        "resources": {"limits": {"nvidia.com/gpu": 1}},
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [main], **spec}}
