"""A real Gitea on a free loopback port. It takes seconds to start, so share one between tests.

with GiteaServer(ssh=True) as gitea:
    gitea.create_user("alice")  # every password is gitea.password
    gitea.create_organisation("acme")
    url = gitea.create_repository("acme/shop", {"cart.py": "..."}, private=True)["clone_url"]
    gitea.add_collaborator("acme/shop", "alice")
    gitea.commit("acme/shop", {"cart.py": "changed", "old.py": None})
"""

import base64
import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import httpx

from support.tools import free_port, require

START_SECONDS = 90

_SETTINGS = """\
RUN_USER = {account}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DOMAIN = 127.0.0.1
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = {no_ssh}
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {folder}/host_key
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
[api]
MAX_RESPONSE_ITEMS = {page_size}
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"""


class GiteaServer:
    admin = "administrator"

    def __init__(self, ssh=False, page_size=50):
        self.password = secrets.token_hex(12)
        self._ssh = ssh
        self._page_size = page_size

    def __enter__(self):
        self._program = require("gitea")
        with ExitStack() as cleanup:
            # Gitea does not run as root, and another account cannot enter pytest's own folder.
            self._account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
            self.folder = Path(tempfile.mkdtemp(prefix="gitea-"))
            cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self._configure()
            self._http = cleanup.enter_context(httpx.Client(base_url=self.url, timeout=60, trust_env=False))
            with (self.folder / "output.log").open("wb") as output:
                self._process = subprocess.Popen(**self._command("web"), stdout=output, stderr=output)
            cleanup.callback(self._process.wait)
            cleanup.callback(self._process.kill)
            self._wait_until_up()
            account = ["--username", self.admin, "--password", self.password, "--email", "admin@example.com"]
            create = self._command("admin", "user", "create", "--admin", "--must-change-password=false", *account)
            subprocess.run(**create, check=True, stdout=subprocess.DEVNULL)
            self.admin_token = self.create_token(self.admin, ["all"])
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def api(self, method, path, **body):
        """Call the API as the administrator."""
        headers = {"Authorization": f"token {self.admin_token}"}
        return _content(self._http.request(method, f"/api/v1{path}", json=body or None, headers=headers))

    def host_config(self, **settings):
        """An entry for `hosts` in the config file."""
        return {"name": "gitea", "type": "gitea", "url": self.url, **settings}

    def create_user(self, name, **settings):
        account = {"username": name, "email": f"{name}@example.com", "password": self.password}
        return self.api("POST", "/admin/users", **account, must_change_password=False, **settings)

    def create_token(self, user, scopes=("read:repository", "read:organization", "read:user")):
        request = {"name": secrets.token_hex(6), "scopes": list(scopes)}
        return _content(self._http.post(f"/api/v1/users/{user}/tokens", json=request, auth=(user, self.password)))[
            "sha1"
        ]

    def revoke_token(self, user, token):
        path, login = f"/api/v1/users/{user}/tokens", (user, self.password)
        tokens = _content(self._http.get(path, auth=login))
        (found,) = (entry for entry in tokens if token.endswith(entry["token_last_eight"]))
        _content(self._http.delete(f"{path}/{found['id']}", auth=login))

    def create_organisation(self, name, visibility="public"):
        return self.api("POST", "/orgs", username=name, visibility=visibility)

    def create_team(self, organisation, name, members=(), repositories=(), units=("repo.code",)):
        """A team that may read `units` of the organisation's repositories, given by their short names."""
        rights = {"permission": "read", "units_map": dict.fromkeys(units, "read")}
        team = self.api("POST", f"/orgs/{organisation}/teams", name=name, **rights)
        for member in members:
            self.api("PUT", f"/teams/{team['id']}/members/{member}")
        for repository in repositories:
            self.api("PUT", f"/teams/{team['id']}/repos/{organisation}/{repository}")
        return team

    def create_repository(self, full_name, files=None, private=False):
        owner, name = full_name.split("/")
        repository = self.api("POST", f"/admin/users/{owner}/repos", name=name, private=private, default_branch="main")
        if files:
            self._change(full_name, [_file_change(path, content, None) for path, content in files.items()], "main")
        return repository

    def commit(self, full_name, files, branch="main"):
        """Write files to an existing branch, or delete those given as None. Returns the commit's id."""
        headers = {"Authorization": f"token {self.admin_token}"}
        changes = []
        for path, content in files.items():
            found = self._http.get(
                f"/api/v1/repos/{full_name}/contents/{quote(path)}", params={"ref": branch}, headers=headers
            )
            old = found.json() if found.is_success else None
            changes.append(_file_change(path, content, old["sha"] if old else None))
        return self._change(full_name, changes, branch)

    def add_collaborator(self, full_name, user, permission="read"):
        self.api("PUT", f"/repos/{full_name}/collaborators/{user}", permission=permission)

    def remove_collaborator(self, full_name, user):
        self.api("DELETE", f"/repos/{full_name}/collaborators/{user}")

    def add_webhook(self, full_name, url, secret, content_type="json"):
        config = {"url": url, "secret": secret, "content_type": content_type}
        hook = {"type": "gitea", "active": True, "events": ["push", "delete"], "config": config}
        return self.api("POST", f"/repos/{full_name}/hooks", **hook)

    def create_oauth2_application(self, redirect_uri):
        """Returns client_id and client_secret. The OIDC issuer is at /.well-known/openid-configuration."""
        settings = {"name": secrets.token_hex(6), "redirect_uris": [redirect_uri], "confidential_client": True}
        return self.api("POST", "/user/applications/oauth2", **settings)

    def add_ssh_key(self, user, key_file):
        """Make a key pair at `key_file` and give it to the user. Needs ssh=True."""
        self.api("POST", f"/admin/users/{user}/keys", title=secrets.token_hex(6), key=make_ssh_key(key_file))

    def _change(self, full_name, changes, branch):
        return self.api("POST", f"/repos/{full_name}/contents", files=changes, branch=branch)["commit"]["sha"]

    def _configure(self):
        port, self.ssh_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{port}"
        if self._ssh:
            self.known_hosts = f"[127.0.0.1]:{self.ssh_port} {make_ssh_key(self.folder / 'host_key')}"
        settings = _SETTINGS.format(
            account=self._account.pw_name,
            folder=self.folder,
            port=port,
            no_ssh=str(not self._ssh).lower(),
            ssh_port=self.ssh_port,
            page_size=self._page_size,
        )
        (self.folder / "app.ini").write_text(settings)
        for path in (self.folder, *self.folder.iterdir()):
            os.chown(path, self._account.pw_uid, -1)

    def _command(self, *arguments):
        account = self._account
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}
        return {
            "args": [self._program, "--config", self.folder / "app.ini", *arguments],
            "env": {"PATH": os.environ["PATH"], "HOME": str(self.folder), "USER": account.pw_name},
            "cwd": self.folder,
            **identity,
        }

    def _wait_until_up(self):
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                if self._http.get("/api/healthz").is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
        raise RuntimeError(f"Gitea did not start:\n{(self.folder / 'output.log').read_text()}")


def make_ssh_key(key_file):
    """Write a private key and return its public half."""
    subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key_file], check=True)
    return Path(f"{key_file}.pub").read_text()


def _file_change(path, content, old_blob):
    if content is None:
        return {"operation": "delete", "path": path, "sha": old_blob}
    encoded = base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()
    return {"operation": "update" if old_blob else "create", "path": path, "sha": old_blob or "", "content": encoded}


def _content(response):
    if not response.is_success:
        raise RuntimeError(f"Gitea answered {response.status_code} to {response.request.url.path}: {response.text}")
    return response.json() if response.content else None
