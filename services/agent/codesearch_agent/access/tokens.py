"""API tokens and browser sessions. A secret has 256 random bits, so a plain SHA-256 is enough to store."""

import asyncio
import hashlib
import hmac
import math
import re
import secrets
import time

from aiolimiter import AsyncLimiter

from codesearch.errors import (
    FailedPreconditionError,
    InvalidArgumentError,
    UnauthenticatedError,
    UnavailableError,
)
from codesearch.settings import Settings
from codesearch.storage.v1.storage_pb2 import Token
from codesearch.stores.table import Table
from codesearch_agent.access.users import BOOTSTRAP_USER

MAX_TOKENS_PER_USER = 100
MAX_SESSIONS_PER_USER = 20
MAX_NAME_LENGTH = 100

# The prefix lets secret scanners know one.
_PREFIX = "codesearch_"
_SECRET = re.compile(rf"{_PREFIX}[0-9a-f]{{64}}")
_LOOKUPS_PER_SECOND = 100
_LOOKUP_SECONDS = 1
_SWEPT_AT_ONCE = 20


class Tokens:
    def __init__(self, settings: Settings, table: Table[Token]) -> None:
        self._settings = settings
        self._table = table
        self._lookups = AsyncLimiter(_LOOKUPS_PER_SECOND, 1)
        self._bootstrap = _bootstrap(settings.admin_token.get_secret_value()) if settings.admin_token else Token()

    async def verify(self, secret: str) -> Token:
        digest = _digest(secret)
        if hmac.compare_digest(digest, self._bootstrap.digest):
            return self._bootstrap
        token = self._table.known.get(_id(digest))
        if token is None and _SECRET.fullmatch(secret):
            token = await self._look_up(_id(digest))
        if token is None or not hmac.compare_digest(digest, token.digest) or not self._is_live(token):
            raise UnauthenticatedError("The token or session is unknown, expired or revoked")
        return token

    async def issue(self, user: str, name: str, not_after: float = math.inf) -> tuple[Token, str]:
        name = name.strip()
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise InvalidArgumentError(f"A token's name must be one line of 1 to {MAX_NAME_LENGTH} characters")
        if user == BOOTSTRAP_USER and not self._bootstrap.id:
            raise InvalidArgumentError(f"The name {user} is kept for CODESEARCH_ADMIN_TOKEN")
        if len(self.of(user)) >= MAX_TOKENS_PER_USER:
            raise FailedPreconditionError(f"A user may have {MAX_TOKENS_PER_USER} tokens: revoke one first")
        expiry = min(time.time() + self._settings.token_days * 86400, not_after)
        # Changing a leaked CODESEARCH_ADMIN_TOKEN must end the tokens that it made for itself.
        parent = self._bootstrap.id if user == BOOTSTRAP_USER else ""
        return await self._store(Token(user=user, name=name, expiry_time=expiry, parent=parent))

    async def start_session(self, user: str, parent: Token | None = None) -> tuple[Token, str]:
        for oldest in self.of(user, sessions=True)[: 1 - MAX_SESSIONS_PER_USER]:
            await self.revoke(oldest.id)
        session = Token(user=user, is_session=True, expiry_time=time.time() + self._settings.session_hours * 3600)
        if parent:
            session.parent, session.expiry_time = parent.id, min(session.expiry_time, parent.expiry_time)
        return await self._store(session)

    def of(self, user: str | None, sessions: bool = False) -> list[Token]:
        """The live ones, oldest first. None stands for every user."""
        found = (one for one in self._table.known.values() if user in (None, one.user) and one.is_session == sessions)
        return sorted(filter(self._is_live, found), key=lambda one: one.create_time)

    async def get(self, token_id: str) -> Token | None:
        return await self._table.get(token_id) if re.fullmatch(r"[0-9a-f]{16}", token_id) else None

    async def revoke(self, token_id: str) -> None:
        await self._table.put(token_id, None)

    async def revoke_all(self, user: str) -> int:
        count = 0
        # Again and again, because a token that is still there can issue another meanwhile.
        while ids := [one.id for one in self._table.known.values() if one.user == user]:
            await asyncio.gather(*map(self.revoke, ids))
            count += len(ids)
        return count

    def _is_live(self, token: Token) -> bool:
        parent = self._table.known.get(token.parent)
        has_parent = self._is_live(parent) if parent else token.parent in ("", self._bootstrap.id)
        return time.time() < token.expiry_time and has_parent

    async def _look_up(self, token_id: str) -> Token | None:
        """Another agent may have issued it a moment ago. Made-up secrets must not flood the store, though."""
        if not self._lookups.has_capacity():
            return None
        await self._lookups.acquire()
        try:
            return await asyncio.wait_for(self._table.get(token_id), _LOOKUP_SECONDS)
        except (UnavailableError, TimeoutError):
            return None

    async def _store(self, token: Token) -> tuple[Token, str]:
        now = time.time()
        for expired in [one.id for one in self._table.known.values() if one.expiry_time < now][:_SWEPT_AT_ONCE]:
            await self.revoke(expired)
        secret = _PREFIX + secrets.token_hex(32)
        token.create_time, token.digest = now, _digest(secret)
        token.id = _id(token.digest)
        await self._table.put(token.id, token)
        return token, secret


def _bootstrap(secret: str) -> Token:
    # A person chose this secret, and its id is logged and stored, so the id must be slow to guess from.
    token_id = _id(hashlib.scrypt(secret.encode(), salt=b"codesearch", n=2**14, r=8, p=1))
    return Token(id=token_id, digest=_digest(secret), user=BOOTSTRAP_USER, expiry_time=math.inf)


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _id(digest: bytes) -> str:
    return digest[:8].hex()
