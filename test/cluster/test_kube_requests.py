"""Requests and lists, behind a real API server and behind ones that misbehave."""

import time

import pytest

from support import tls
from support.network import Relay, ScriptedServer
from support.probe import CONFIG_MAPS, EVENTS, PODS, Probe
from support.waiting import free_port

MERGE, STRATEGIC, JSON = range(3)


@pytest.fixture
def probe(cluster):
    with Probe(cluster.kubeconfig) as started:
        yield started


@pytest.fixture
def scripted(cluster, tmp_path):
    """Makes one request of a server that follows a script. Returns the reply and what it was sent."""

    def request(script, verb="get", timeout_ms=60_000, **fields):
        with ScriptedServer(script, tls.Pair.at(cluster.directory, "server")) as server:
            config = cluster.write_kubeconfig(tmp_path / "config", {"token": "t"}, server=server.url)
            with Probe(config, timeout_ms=timeout_ms) as probe:
                return probe.do(verb, CONFIG_MAPS, namespace="a", name="b", **fields), server.requests

    return request


def config_map(namespace, name, **labels):
    metadata = {"namespace": namespace, "name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"key": "value"}}


def test_an_object_from_creation_to_deletion(probe, api, namespace):
    collection = {**CONFIG_MAPS, "namespace": namespace}
    one = {**collection, "name": "one"}
    created = probe.do("create", collection, body=config_map(namespace, "one"))
    assert (created["ok"], created["status"]) == (True, 201)
    assert probe.do("get", one)["body"] == api.get(created["body"])

    assert probe.do("update", one, body={**created["body"], "data": {"a": "1"}})["ok"]
    stale = probe.do("update", one, body=created["body"])
    assert (stale["ok"], stale["status"], stale["body"]["reason"]) == (False, 409, "Conflict")

    assert probe.do("patch", one, type=MERGE, body={"data": {"b": "2"}})["ok"]
    assert probe.do("patch", one, type=STRATEGIC, body={"data": {"$patch": "replace", "c": "3"}})["ok"]
    assert probe.do("patch", one, type=JSON, body=[{"op": "add", "path": "/data/d", "value": "é\0"}])["ok"]
    assert probe.do("get", one)["body"]["data"] == {"c": "3", "d": "é\0"}

    assert probe.do("delete", one, body={"preconditions": {"uid": "another"}})["status"] == 409
    assert probe.do("delete", one)["ok"]
    gone = probe.do("get", one)
    assert gone["status"] == 404
    assert gone["error"] == f'GET /api/v1/namespaces/{namespace}/configmaps/one: configmaps "one" not found'


def test_warnings_reach_the_caller(probe, namespace):
    body = {**config_map(namespace, "one"), "odd": 1, "a,b": 2}
    reply = probe.do("create", CONFIG_MAPS, namespace=namespace, body=body)
    assert sorted(reply["warnings"]) == ['unknown field "a,b"', 'unknown field "odd"']


@pytest.mark.parametrize("name", [None, "", ".", "..", "one/.."])
def test_a_bad_name_deletes_nothing(probe, api, namespace, name):
    kept = api.create(config_map(namespace, "one"))
    reply = probe.do("delete", CONFIG_MAPS, namespace=namespace, name=name)
    assert (reply["ok"], reply["status"]) == (False, 0)
    assert api.find(kept)


def test_one_connection_serves_many_requests(cluster, tmp_path):
    with Relay(cluster.port) as relay:
        server = f"https://127.0.0.1:{relay.port}"
        with Probe(cluster.write_kubeconfig(tmp_path / "config", {"token": cluster.token}, server=server)) as probe:
            assert all(probe.review()["ok"] for _ in range(5))
            assert relay.connections == 1
            relay.cut()
            assert probe.do("list", CONFIG_MAPS, namespace="default")["ok"]


def test_a_list_is_paged_and_selected(probe, api, namespace):
    for number in range(7):
        api.create(config_map(namespace, f"m{number}", group="ab"[number % 2]))
    query = {**CONFIG_MAPS, "namespace": namespace, "page_size": 2, "labels": "group in (a, c)"}
    assert probe.do("list", query, fields="metadata.name!=m2")["ok"]
    assert probe.story() == ["ITEM m0", "ITEM m4", "ITEM m6"]
    assert probe.events[0]["object"] == api.get(config_map(namespace, "m0"))

    probe.events.clear()
    assert probe.do("list", query, metadata_only=True, stop_at="m2")["ok"]
    assert probe.story() == ["ITEM m0", "ITEM m2"]
    assert {**probe.events[0]["object"], "metadata": 0} == {"apiVersion": "v1", "kind": "ConfigMap", "metadata": 0}


def test_a_list_outlives_its_snapshot(probe, cluster, api, namespace):
    # Events have no watch cache, so their pages come from etcd.
    def create(name):
        metadata = {"namespace": namespace, "name": name}
        api.create({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": metadata})

    for name in "abcd":
        create(name)
    probe.send("list", EVENTS, namespace=namespace, page_size=2, pause_at="b")
    probe.await_event("ITEM b")
    create("e")
    cluster.compact()
    assert probe.do("go on")["ok"]
    assert probe.story() == [f"ITEM {name}" for name in "abcde"]


def test_a_nul_in_a_key_does_not_hide_the_collection(probe, api, namespace):
    volume = {"name": "v", "csi": {"driver": "d.test", "volumeAttributes": {"a\0b": "\\u0000"}}}
    spec = {"containers": [{"name": "c", "image": "i"}], "volumes": [volume]}
    api.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": "p"}, "spec": spec})
    assert probe.do("list", PODS, namespace=namespace)["ok"]
    assert probe.events[0]["object"]["spec"]["volumes"][0]["csi"]["volumeAttributes"] == {"a\ufffdb": "\\u0000"}


def test_a_failed_list_gives_its_status(cluster, tmp_path):
    with Probe(cluster.write_kubeconfig(tmp_path / "config", {"token": cluster.token, "as": "nobody"})) as probe:
        reply = probe.do("list", PODS)
    assert reply["status"] == 403 and 'User "nobody" cannot list resource "pods"' in reply["error"]


def test_a_server_that_is_down_is_named(cluster, tmp_path):
    port = free_port()
    with Probe(cluster.write_kubeconfig(tmp_path / "config", {}, server=f"https://127.0.0.1:{port}")) as probe:
        reply = probe.review()
    assert reply["status"] == 0 and str(port) in reply["error"]


def test_text_comes_as_it_is(scripted):
    reply, requests = scripted(lambda x, _: x.answer(200, b"one\0\ntwo\n"), "text", subresource="log", query="a=1")
    assert reply["text"] == "one?\ntwo\n"
    assert requests[0][1] == "/api/v1/namespaces/a/configmaps/b/log?a=1"


@pytest.mark.parametrize("verb", ["get", "create"])
def test_a_429_is_retried_after_its_retry_after(scripted, verb):
    times = []

    def script(exchange, number):
        times.append(time.monotonic())
        exchange.answer(429 if number < 3 else 200, {"number": number}, {"Retry-After": "1"})

    reply, _ = scripted(script, verb, body={})
    assert reply["ok"] and reply["body"] == {"number": 3}
    assert times[1] - times[0] >= 1 and times[2] - times[1] >= 1


def test_retries_end_at_the_timeout(scripted):
    reply, requests = scripted(lambda x, _: x.answer(429, b"Too many\n", {"Retry-After": "60"}))
    assert (reply["status"], len(requests)) == (429, 1) and "Too many" in reply["error"]


@pytest.mark.parametrize(("verb", "attempts"), [("get", 2), ("create", 1)])
def test_only_a_read_is_retried_on_a_broken_connection(scripted, verb, attempts):
    def script(exchange, number):
        exchange.answer(200, {}, {"Content-Length": "99"} if number == 1 else {})
        exchange.close_connection = True

    reply, requests = scripted(script, verb, body={})
    assert (reply["ok"], len(requests)) == (verb == "get", attempts)


def test_a_silent_server_times_out(scripted):
    reply, _ = scripted(lambda exchange, _: exchange.hang(), timeout_ms=500)
    assert reply["status"] == 0 and "timed out" in reply["error"]


@pytest.mark.parametrize(
    ("verb", "status", "body", "expected"),
    [
        ("get", 200, b"<html>Log in</html>", "is this a Kubernetes API server?"),
        ("get", 200, b"", "is this a Kubernetes API server?"),
        ("get", 502, b"Bad gateway\n<p>", "HTTP status 502: Bad gateway"),
        ("get", 302, b"", "HTTP status 302"),
        ("list", 200, b"{}", "not a list"),
    ],
)
def test_other_answers_are_errors(scripted, verb, status, body, expected):
    reply, requests = scripted(lambda x, _: x.answer(status, body, {"Location": "/elsewhere"}), verb)
    assert not reply["ok"] and reply["error"].endswith(expected) and len(requests) == 1
