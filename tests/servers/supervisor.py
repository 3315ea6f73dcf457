"""Starts a Ray node as a supervisor would: again, if its raylet gives up."""

_TRIES = 4


def add_node(cluster, **options):
    """A raylet aborts if its agents, which import Ray, take over a fixed 15 s to start."""
    # A head cannot be tried again, because its first control store still has the port.
    for _ in range(_TRIES - 1 if cluster.head_node else 0):
        try:
            return cluster.add_node(**options)
        except Exception as error:  # Ray raises nothing narrower.
            if "timed out during startup" not in str(error):
                raise
    return cluster.add_node(**options)
