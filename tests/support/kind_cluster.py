"""The kind cluster that scripts/e2e-kind has deployed to, with the same face as LocalCluster."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import httpx

from support.manifests import Manifests, ports_of, render
from support.processes import Process, wait_until
from support.traces import Span


class KindCluster:
    def __init__(self):
        # The suite deletes pods, so it never uses the current context.
        self._kubectl = ["kubectl", f"--context={os.environ['E2E_KIND_CONTEXT']}", "--namespace=codesearch"]
        self._forwards = {}
        self._folder = tempfile.TemporaryDirectory()
        self.manifests = Manifests(render("kind"))
        self.manifests.objects += Manifests(self._run("get", "secrets", "--output=yaml")).objects[0]["items"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for forward in self._forwards.values():
            forward.discard()
        self._folder.cleanup()

    def endpoint(self, app, port_name):
        forward = self._forwards.get((app, port_name))
        # kubectl ends when a forwarded connection is reset.
        if not (forward and forward.is_running):
            port = ports_of(self.manifests.workloads[app])[port_name]
            log = Path(self._folder.name) / f"{app}-{port_name}.log"
            log.unlink(missing_ok=True)
            command = [*self._kubectl, "port-forward", "--address=127.0.0.1", self._workload(app), f":{port}"]
            forward = self._forwards[app, port_name] = Process(command, log).start()
        return wait_until(lambda: re.search(r"Forwarding from (\S+) ->", forward.log), lambda: forward.log)[1]

    def git_url(self, path):
        return f"git://codesearch-git/{path}"

    def spans(self, trace_id):
        traces = httpx.get(f"http://{self.endpoint('jaeger', 'query')}/api/traces/{trace_id}").json()["data"]
        return [
            Span(
                span["spanID"].zfill(16),
                next((parent["spanID"].zfill(16) for parent in span["references"]), ""),
                trace["processes"][span["processID"]]["serviceName"],
                span["operationName"],
            )
            for trace in traces or ()
            for span in trace["spans"]
        ]

    def logs(self, app):
        return self._run("logs", self._workload(app))

    def execute(self, app, script):
        return self._run("exec", self._workload(app), "--", "sh", "-c", script)

    def delete_pod(self, app):
        for key in [key for key in self._forwards if key[0] == app]:
            self._forwards.pop(key).discard()
        self._run("delete", "pod", f"--selector=app={app}")
        readiness = 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}'
        wait_until(lambda: self._run("get", "pods", f"--selector=app={app}", "-o", readiness) == "True", app, 200)

    def _workload(self, app):
        workload = self.manifests.workloads[app]
        return f"{workload['kind'].lower()}/{workload['metadata']['name']}"

    def _run(self, *arguments):
        return subprocess.check_output([*self._kubectl, *arguments], text=True)
