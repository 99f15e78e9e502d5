"""Credentials for the git program, passed through its environment alone."""

import shlex
from urllib.parse import urlsplit

from codesearch.config_file import HostConfig

# Git asks a helper only about the server it is registered for, and asks anew after a redirect; an extra header
# would follow the redirect. printf is built into the shell, so the token is in no process's arguments.
_CREDENTIAL_HELPER = (
    '!f() { test "$1" != get || '
    'printf "username=%s\\npassword=%s\\n" "$CODESEARCH_GIT_USER" "$CODESEARCH_GIT_TOKEN"; }; f'
)


def https_environment(config: HostConfig, default_user: str) -> dict[str, str]:
    environment = {"GIT_SSL_CAINFO": str(config.ca_file)} if config.ca_file else {}
    if token := config.token():
        server = urlsplit(config.url)
        environment |= {
            "CODESEARCH_GIT_USER": config.user_name or default_user,
            "CODESEARCH_GIT_TOKEN": token,
            "GIT_CONFIG_COUNT": "2",
            # The empty value drops the machine's own helpers, which could store the token.
            "GIT_CONFIG_KEY_0": "credential.helper",
            "GIT_CONFIG_VALUE_0": "",
            "GIT_CONFIG_KEY_1": f"credential.{server.scheme}://{server.netloc}.helper",
            "GIT_CONFIG_VALUE_1": _CREDENTIAL_HELPER,
        }
    return environment


def ssh_environment(config: HostConfig) -> dict[str, str]:
    options = []
    if config.ssh_key_file:
        options += [f"IdentityFile={_ssh_path(config.ssh_key_file)}", "IdentitiesOnly=yes"]
    if config.known_hosts_file:
        options += [f"UserKnownHostsFile={_ssh_path(config.known_hosts_file)}", "UpdateHostKeys=no"]
    if not options:
        return {}
    options += ["BatchMode=yes", "StrictHostKeyChecking=yes"]
    return {"GIT_SSH_COMMAND": shlex.join(["ssh", *(f"-o{option}" for option in options)])}


def _ssh_path(path: object) -> str:
    """ssh splits an option's value at spaces and expands % in it."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
