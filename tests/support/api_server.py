"""A real Kubernetes API server, with no nodes and no controllers: it judges manifests and runs nothing."""

import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import yaml

from support.processes import Process
from support.tools import free_port, require


@contextmanager
def api_server(folder):
    """Yields a function that runs kubectl on a text, with warnings as errors."""
    token, port = secrets.token_hex(16), free_port()
    client_url, peer_url = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    key = folder / "accounts.key"
    subprocess.run([require("openssl"), "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    etcd = [
        require("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
    ]
    server = [
        require("kube-apiserver"),
        f"--etcd-servers={client_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder / 'tokens.csv'}",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
    ]
    client = [require("kubectl"), f"--kubeconfig={folder / 'kubeconfig'}", f"--cache-dir={folder / 'cache'}"]

    def kubectl(*arguments, text=""):
        return subprocess.run([*client, "--warnings-as-errors", *arguments], input=text, text=True, capture_output=True)

    with ExitStack() as running:
        for name, command, ready_url in (
            ("etcd", etcd, f"{client_url}/health"),
            ("api", server, f"{cluster['server']}/readyz"),
        ):
            process = Process(command, folder / f"{name}.log", ready_url=ready_url)
            running.callback(process.discard)
            process.start()
        yield kubectl
