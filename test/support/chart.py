"""Rendering the Helm chart."""

import json

import yaml

from support.api import Object
from support.programs import ROOT, Argument, Result, run, tool

CHART = ROOT / "manifests" / "chart"


def template(values: Object | None = None, *options: Argument, namespace: str = "lastcall") -> Result:
    """Runs `helm template`, which may fail."""
    command = [tool("helm"), "template", "lastcall", CHART, "--namespace", namespace, "--kube-version=1.34.0"]
    return run(*command, "--values=-", *options, stdin=json.dumps(values or {}))


def render(values: Object | None = None, *options: Argument, namespace: str = "lastcall") -> list[Object]:
    result = template(values, *options, namespace=namespace)
    assert result.returncode == 0, result.stderr
    return [obj for obj in yaml.safe_load_all(result.stdout) if obj]


def of_kind(objects: list[Object], *kinds: str) -> list[Object]:
    return [obj for obj in objects if obj["kind"] in kinds]


def named(objects: list[Object], kind: str, name: str = "lastcall") -> Object:
    (found,) = [obj for obj in of_kind(objects, kind) if obj["metadata"]["name"] == name]
    return found


def webhook_configurations(values: Object, url: str, ca_bundle: str) -> list[Object]:
    """The chart's two configurations, with each route under `url` in place of the Service."""
    configurations = of_kind(render(values), "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
    for configuration in configurations:
        for entry in configuration["webhooks"]:
            entry["clientConfig"] = {"url": url + entry["clientConfig"]["service"]["path"], "caBundle": ca_bundle}
    return configurations
