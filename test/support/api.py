"""The Kubernetes REST API, called directly: much faster than starting kubectl."""

import http.client
import json
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

Object = dict[str, Any]

_PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
}


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Any:
        return json.loads(self.text)

    @property
    def warnings(self) -> list[str]:
        return [json.loads(value.split(" ", 2)[2]) for value in self.headers.get_all("Warning", [])]


class ApiError(AssertionError):
    def __init__(self, request: str, response: Response) -> None:
        super().__init__(f"{request}: {response.status} {response.text}")
        self.status = response.status
        self.response = response


def fetch(
    method: str,
    url: str,
    trust: ssl.SSLContext | None = None,
    body: bytes | None = None,
    headers: dict[str, str] | None = None,
) -> Response:
    """One HTTP request, or HTTPS with `trust`. It never goes through a proxy."""
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=90, context=trust)
        if trust
        else http.client.HTTPConnection(parts.netloc, timeout=90)
    )
    with closing(connection):
        connection.request(method, parts._replace(scheme="", netloc="").geturl(), body, headers or {})
        answer = connection.getresponse()
        return Response(answer.status, answer.headers, answer.read().decode(errors="replace"))


def answers(url: str, trust: ssl.SSLContext | None = None, headers: dict[str, str] | None = None) -> bool:
    """Whether a GET gives 200; false while nothing listens."""
    try:
        return fetch("GET", url, trust, headers=headers).status == 200
    except (OSError, http.client.HTTPException):
        return False


class Api:
    """A `target` is a path, or an object with apiVersion, kind and metadata.

    All but `request` raise ApiError unless the answer is 2xx.
    """

    def __init__(self, server: str, trust: ssl.SSLContext, token: str) -> None:
        self.server = server
        self._trust = trust
        self._authorization = {"Authorization": f"Bearer {token}"}
        self._plurals: dict[tuple[str, str], str] = {}

    def request(self, method: str, path: str, body: Any = None, content_type: str = "application/json") -> Response:
        data = None if body is None else json.dumps(body).encode()
        headers = {**self._authorization, "Content-Type": content_type}
        return fetch(method, self.server + path, self._trust, data, headers)

    def answers(self, path: str) -> bool:
        return answers(self.server + path, self._trust, self._authorization)

    def collection(self, obj: Object) -> str:
        """The path to which the object is posted."""
        version, kind = obj["apiVersion"], obj["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if (version, kind) not in self._plurals:
            for resource in self.get(root)["resources"]:
                if "/" not in resource["name"]:
                    self._plurals[version, resource["kind"]] = resource["name"]
        namespace = obj["metadata"].get("namespace")
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}{scope}/{self._plurals[version, kind]}"

    def path(self, target: str | Object) -> str:
        return target if isinstance(target, str) else f"{self.collection(target)}/{target['metadata']['name']}"

    def get(self, target: str | Object) -> Object:
        return self._checked("GET", self.path(target))

    def find(self, target: str | Object) -> Object | None:
        """Like `get`, but None for a 404."""
        try:
            return self.get(target)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def create(self, obj: Object, dry_run: bool = False) -> Object:
        return self._checked("POST", self.collection(obj) + ("?dryRun=All" if dry_run else ""), obj)

    def update(self, obj: Object) -> Object:
        return self._checked("PUT", self.path(obj), obj)

    def patch(self, target: str | Object, patch: Any, kind: str = "merge", subresource: str = "") -> Object:
        path = self.path(target) + (f"/{subresource}" if subresource else "")
        return self._checked("PATCH", path, patch, _PATCH_TYPES[kind])

    def delete(self, target: str | Object, **options: Any) -> None:
        """`options` are DeleteOptions, as in gracePeriodSeconds=0. What is already gone is no error."""
        path = self.path(target)
        response = self.request("DELETE", path, options or None)
        if response.status >= 300 and response.status != 404:
            raise ApiError(f"DELETE {path}", response)

    @contextmanager
    def temporary(self, obj: Object) -> Iterator[Object]:
        """For cluster-scoped objects, which would otherwise disturb later tests."""
        created = self.create(obj)
        try:
            yield created
        finally:
            self.delete(created)

    def _checked(self, method: str, path: str, body: Any = None, content_type: str = "application/json") -> Object:
        response = self.request(method, path, body, content_type)
        if response.status >= 300:
            raise ApiError(f"{method} {path}", response)
        return response.json()
