"""What every RPC passes first: identification, then the rate limit."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from codesearch.config_file import Config
from codesearch.errors import EXPOSED_KEY
from codesearch.hosts import Hosts
from codesearch.settings import Settings, needs_sign_in
from codesearch.stores.catalogue import Catalogue
from codesearch_agent.access.audit import Audit, audit_log
from codesearch_agent.access.caller import Access, Caller
from codesearch_agent.access.rate_limits import RateLimits
from codesearch_agent.access.signed_in import SignedInAccess
from codesearch_agent.access.tokens import Tokens
from codesearch_agent.access.users import Users

log = logging.getLogger(__name__)

# A webhook's signature or the provider's code stands in for a caller. Any other RPC needs one.
_NEEDS_NO_CALLER = frozenset({"ReceiveWebhook", "BeginSignIn", "FinishSignIn"})
# Someone over the limit can still be told who they are, and sign out.
_FREE = frozenset({"GetCaller", "EndSession"})


@dataclass(frozen=True, slots=True)
class Gate:
    access: Access
    tokens: Tokens
    users: Users
    limits: RateLimits | None = None
    audit: Audit | None = None

    async def identify(self, action: str, metadata: Mapping[str, str]) -> Caller | None:
        if EXPOSED_KEY in metadata and not isinstance(self.access, SignedInAccess):
            raise needs_sign_in("The gateway can be reached from other machines")
        return None if action in _NEEDS_NO_CALLER else await self.access.identify(metadata)

    async def charge(self, action: str, caller: Caller) -> None:
        if self.limits and action not in _FREE:
            await self.limits.spend(caller.name)


@asynccontextmanager
async def open_gate(settings: Settings, config: Config, catalogue: Catalogue, hosts: Hosts) -> AsyncIterator[Gate]:
    settings.require_sign_in_if_exposed()
    tokens, users = Tokens(settings, catalogue.tokens), Users(catalogue.users)
    if settings.authentication == "none":
        if config.access.rules or any(host.sync_permissions for host in config.hosts):
            log.warning("Sign-in is off, so the config file's access rules and sync_permissions have no effect")
        yield Gate(Access(), tokens, users)
        return
    with audit_log(settings.audit_file) as audit:
        async with aclosing(SignedInAccess(settings, config.access, catalogue, hosts, tokens, users)) as access:
            yield Gate(access, tokens, users, RateLimits(settings.rate_limit), audit)
