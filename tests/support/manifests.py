"""The Kubernetes manifests, as rendered."""

import subprocess
from base64 import b64decode

import yaml

from support.tools import ROOT, require

K8S = ROOT / "deploy" / "k8s"


def render(overlay):
    return subprocess.check_output([require("kustomize"), "build", K8S / overlay], text=True)


def new_secrets(*addresses):
    return subprocess.check_output([K8S / "make-secrets", *addresses], text=True)


class Manifests:
    def __init__(self, *texts):
        self.objects = [found for text in texts for found in yaml.safe_load_all(text) if found]

    def of_kind(self, *kinds):
        return [found for found in self.objects if found["kind"] in kinds]

    def named(self, kind, name):
        return next((found for found in self.of_kind(kind) if found["metadata"]["name"] == name), None)

    @property
    def workloads(self):
        """By their `app` label."""
        return {pod_labels(found)["app"]: found for found in self.of_kind("Deployment", "StatefulSet")}

    def replicas(self, app):
        workload = self.workloads[app]
        for scaler in self.of_kind("HorizontalPodAutoscaler"):
            target = scaler["spec"]["scaleTargetRef"]
            if (target["kind"], target["name"]) == (workload["kind"], workload["metadata"]["name"]):
                return scaler["spec"]["minReplicas"]
        return workload["spec"].get("replicas", 1)

    def data(self, kind, name, optional=False):
        """The text under each key of a ConfigMap or Secret."""
        found = self.named(kind, name)
        assert found or optional, f"There is no {kind} {name}"
        data = found["data"] if found else {}
        return {key: b64decode(value).decode() for key, value in data.items()} if kind == "Secret" else data

    def files(self, volume):
        """The text of each file that a volume starts with."""
        if source := volume.get("configMap"):
            data = self.data("ConfigMap", source["name"])
        elif source := volume.get("secret"):
            data = self.data("Secret", source["secretName"], source.get("optional"))
        else:
            return {}
        return {item["path"]: data[item["key"]] for item in source["items"]} if "items" in source else data

    def environment(self, app, pod_name=""):
        container, variables = container_of(self.workloads[app]), {}
        for source in container.get("envFrom", ()):
            variables |= self.data("ConfigMap", source["configMapRef"]["name"])
        for variable in container.get("env", ()):
            match variable:
                case {"value": value}:
                    pass
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key} as source}}:
                    if not (data := self.data("Secret", name, source.get("optional"))):
                        continue
                    value = data[key]
                case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                    value = pod_name
                case {"valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}:
                    value = container["resources"]["limits"]["cpu"]
                case _:
                    raise AssertionError(f"Cannot read {variable}")
            variables[variable["name"]] = value
        return variables

    def app_behind(self, service, port):
        """The workload that answers on a Service's port."""
        spec = self.named("Service", service)["spec"]
        (app,) = (app for app, one in self.workloads.items() if spec["selector"].items() <= pod_labels(one).items())
        assert port in [one["port"] for one in spec["ports"] if "targetPort" not in one], f"{service} lacks {port}"
        assert port in ports_of(self.workloads[app]).values(), f"{app} does not listen on {port}"
        return app


def pod_labels(workload):
    return workload["spec"]["template"]["metadata"]["labels"]


def pod_spec(workload):
    return workload["spec"]["template"]["spec"]


def container_of(workload):
    (container,) = pod_spec(workload)["containers"]
    return container


def ports_of(workload):
    return {port["name"]: port["containerPort"] for port in container_of(workload)["ports"]}
