"""Driving the API client through test/cluster/kube_probe.c."""

import json
import queue
import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from support.api import Object
from support.programs import BUILD, Argument, environment
from support.waiting import wait_until

PROBE = BUILD / "kube_probe"

CONFIG_MAPS = {"apiVersion": "v1", "kind": "ConfigMap", "plural": "configmaps"}
EVENTS = {"apiVersion": "v1", "kind": "Event", "plural": "events"}
PODS = {"apiVersion": "v1", "kind": "Pod", "plural": "pods"}
_REVIEWS = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview", "plural": "selfsubjectreviews"}


class Probe:
    """`arguments` are a kubeconfig and a context. `prefix` is a command to run it under."""

    def __init__(
        self,
        *arguments: Argument,
        timeout_ms: int = 60_000,
        env: Mapping[str, Argument | None] | None = None,
        prefix: Sequence[Argument] = (),
    ) -> None:
        command = [str(word) for word in (*prefix, PROBE, timeout_ms, *arguments)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(env), text=True
        )
        self.events: list[Object] = []
        self._replies: queue.Queue[Object | None] = queue.Queue()
        self._killed = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self.process.stdout
        for line in map(json.loads, self.process.stdout):
            (self.events.append if "event" in line else self._replies.put)(line)
        self._replies.put(None)

    def send(self, verb: str, resource: Object | None = None, **fields: Any) -> None:
        print(json.dumps({"verb": verb, **(resource or {}), **fields}), file=self.process.stdin, flush=True)

    def reply(self) -> Object:
        reply = self._replies.get(timeout=180)
        assert reply, f"the probe exited {self.process.wait()}"
        return reply

    def do(self, verb: str, resource: Object | None = None, **fields: Any) -> Object:
        self.send(verb, resource, **fields)
        return self.reply()

    def review(self) -> Object:
        return self.do("create", _REVIEWS, body={})

    def user(self) -> Object:
        """Who the API server takes us for."""
        reply = self.review()
        assert reply["ok"], reply["error"]
        return reply["body"]["status"]["userInfo"]

    def story(self) -> list[str]:
        """The events so far, as in "CHANGED name"."""
        return [
            f"{event['event']} {event['object']['metadata']['name']}" if event.get("object") else event["event"]
            for event in list(self.events)
        ]

    def await_event(self, entry: str, count: int = 1) -> None:
        wait_until(lambda: self.story().count(entry) >= count, entry)

    def kill(self) -> None:
        self._killed = True
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.close()
            assert self.process.wait(120) == 0 or self._killed
        finally:
            self.kill()
            self._reader.join()
            self.process.stdout.close()
