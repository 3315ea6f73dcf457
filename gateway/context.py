"""What the routes share: the settings, the cluster, and who is calling."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from cluster.client.cluster import Cluster
from cluster.protocol.config import OPERATOR
from gateway import tokens
from gateway.limits import Allowance, Limits, address_group
from gateway.metrics import Metrics
from gateway.moderation import Moderation
from gateway.operator_tokens import TokenFile
from gateway.public_list import PublicList
from gateway.settings import Settings
from gateway.ws.outbox import Outbox


@dataclass(slots=True)
class Gateway:
    settings: Settings
    operator_token: str | TokenFile = field(repr=False)
    cluster: Cluster
    public_list: PublicList
    limits: Limits
    metrics: Metrics
    outboxes: set[Outbox] = field(default_factory=set)
    """One for each open socket."""
    draining: bool = False
    moderation: Moderation = field(init=False)
    holder_key: str = field(init=False, repr=False)
    """The operator token at the start, which is the one secret that all gateways share."""

    def __post_init__(self) -> None:
        self.moderation = Moderation(self.cluster.store)
        token = self.operator_token
        self.holder_key = token if isinstance(token, str) else "".join(token.tokens()[:1])

    @property
    def serving(self) -> bool:
        return self.cluster.directory.active and not self.draining


@dataclass(frozen=True, slots=True)
class Caller:
    gateway: Gateway
    address: str
    operator: bool

    @property
    def blocked(self) -> bool:
        return not self.operator and self.gateway.moderation.blocked(self.address)

    @property
    def may_open_rooms(self) -> bool:
        return self.operator or not self.gateway.moderation.maintenance

    @property
    def holder(self) -> str:
        """Whose share the rooms that they open count against."""
        return OPERATOR if self.operator else tokens.holder(self.gateway.holder_key, self.address)

    @property
    def allowance(self) -> Allowance:
        return self.gateway.limits.allowance(self.address)

    @property
    def may_guess(self) -> bool:
        """Ask after the look-up, with no await between this and `guessed_wrong`.

        Other look-ups from the address may have spent its guesses meanwhile. Taking a guess
        beforehand would instead turn away a crowd that asks for real rooms.
        """
        return self.operator or not self.allowance.guesses.empty

    def guessed_wrong(self) -> None:
        if not self.operator:
            self.allowance.guesses.take()


async def identify(connection: HTTPConnection) -> Caller:
    gateway: Gateway = connection.app.state.gateway
    return Caller(
        gateway,
        address_group(connection.client.host if connection.client else ""),
        tokens.is_bearer_of(gateway.operator_token, connection.headers.get("authorization", "")),
    )


Identified = Annotated[Caller, Depends(identify)]
