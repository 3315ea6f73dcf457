"""The waits by which one process judges another, in seconds. Each says what it depends on.

A wait that concerns only one file is in that file.
"""

from cluster.store.interface import TIMEOUT_SECONDS

# A gateway and a room actor.

PATIENCE = 3 * TIMEOUT_SECONDS
"""For an answer or a batch that is due. An actor may spend two calls of the store on one turn."""
BEAT = 3.0
"""A gateway with nothing to say sends an empty batch this often."""
LOST_TIME = 1.5 * TIMEOUT_SECONDS
"""An actor that wakes this late was held up by more than a slow save, and calls it an outage."""
MOVE = PATIENCE
"""For another actor to take a room that was released, and then for its sockets to follow it."""

# A room actor and the store.

RENEWAL = 2.0
LEASE = 3 * RENEWAL
"""One renewal may fail or be late without harm. A cluster's lease on its name is as long."""
OUT_OF_REACH = LEASE + RENEWAL
"""An actor that a gateway has missed for this long, and that still has a lease, is alive."""

# The directory and a room actor that has no lease (`cluster.directory.supervisor`).

LOOK = 1.0
"""The directory compares what is with what should be this often, and each gateway asks it."""
SILENT = 0.9 * LOOK
"""It has not answered from one look to the next."""
STORE_TRUSTED = RENEWAL + LOOK
"""The store has taken the directory's writes for so long that a sound actor would have renewed."""
CUT_OFF = 2 * RENEWAL
"""It answers, but has failed to renew twice while the store worked."""
FROZEN = 10.0
"""Silence that ends it whatever the store does. Each call of a sound actor's times out sooner."""
OWN_PAUSE = LEASE - RENEWAL
"""If the directory was itself held up for this long, the same cause may have cost any lease."""

# The directory and a gateway.

GATEWAY_GONE = 3 * LOOK
DIRECTORY_FROZEN = 10 * LOOK
"""Also for how long a gateway on the head's own node waits for it."""
