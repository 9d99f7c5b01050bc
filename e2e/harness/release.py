"""The Helm release."""

import json

from harness.cluster import PATIENCE, Cluster, eventually
from support.api import Object
from support.chart import CHART
from support.programs import ROOT, Argument

NAMESPACE = "lastcall"
WEBHOOK = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/lastcall"
REAPER = f"{WEBHOOK}-reaper"
CONFIGURATIONS = [
    f"/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations/lastcall" for kind in ("mutating", "validating")
]


class Release:
    def __init__(self, cluster: Cluster, image: str) -> None:
        self.cluster = cluster
        self.image = image
        self.values: Object | None = None  # What this run has installed.
        cluster.kubectl("apply", "--filename", ROOT / "manifests/namespace.yaml")

    def install(self, **values: object) -> None:
        """Installs or upgrades to e2e/values.yaml with `values` over it, unless that is in place."""
        if values == self.values:
            return
        self.values = None
        repository, tag = self.image.split(":")
        settings = json.dumps({"image": {"repository": repository, "tag": tag}, **values})
        files = ["--values", ROOT / "e2e/values.yaml", "--values=-"]
        self._helm("upgrade", "--install", "lastcall", CHART, *files, stdin=settings)
        self.wait_serving()
        self.values = values

    def uninstall(self) -> None:
        self.values = None
        self._helm("uninstall", "lastcall")

    def wait_serving(self) -> None:
        for deployment in (WEBHOOK, REAPER):
            if self.cluster.api.find(deployment):
                self.cluster.wait_rolled_out(deployment)
        eventually(lambda: all(self.ca_bundles()), "every caBundle")

    def ca_bundles(self) -> list[str]:
        entries = [entry for path in CONFIGURATIONS for entry in self.cluster.api.get(path)["webhooks"]]
        return [entry["clientConfig"].get("caBundle", "") for entry in entries]

    def replicas(self) -> list[Object]:
        return self.cluster.pods(NAMESPACE, "app.kubernetes.io/component=webhook")

    def _helm(self, *arguments: Argument, stdin: str = "") -> None:
        self.cluster.run("helm", *arguments, "--namespace", NAMESPACE, f"--timeout={PATIENCE}s", stdin=stdin)
