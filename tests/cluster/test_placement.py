"""Where rooms and actors go, and when an actor is given up. These are pure, so there is no Ray."""

import pytest

from cluster.directory.placement import (
    ANY_NODE,
    ActorInfo,
    Layout,
    Node,
    actor_for_room,
    actor_to_share,
    misplaced,
    next_move,
    node_for_spare,
    to_shun,
)
from cluster.directory.supervisor import verdict
from cluster.protocol.config import ClusterConfig


def layout(*, starting="", shunned="", strained="", draining="", slots=4, **config_and_nodes):
    """`a=[0, 7]` is a node of one core with a spare and an actor of seven rooms: a0 and a1."""
    actors = {name: config_and_nodes.pop(name) for name in "abc" if name in config_and_nodes}
    nodes = {id_: Node(id_, id_, id_, 1, slots, 1000, id_ in draining) for id_ in actors}
    actors = [
        ActorInfo(f"{id_}{number}", None, id_, rooms)
        for id_, each in actors.items()
        for number, rooms in enumerate(each)
    ]
    config = ClusterConfig("store", **config_and_nodes)
    return Layout(config, nodes, actors, list(starting), list(shunned), list(strained))


def chosen(cluster, *, urgent=True, people_wait=False):
    actor = actor_for_room(cluster, urgent=urgent, people_wait=people_wait)
    return actor and actor.name


def test_a_room_takes_a_spare_on_the_least_busy_node():
    assert chosen(layout(a=[1, 1, 0], b=[1, 0])) == "b1"


def test_a_room_waits_when_every_actor_is_full():
    assert chosen(layout(a=[1, 1])) is None


def test_packed_rooms_get_an_actor_a_core_and_then_share_the_emptiest():
    assert chosen(layout(a=[5], b=[0], rooms_per_actor=9)) == "b0"
    assert chosen(layout(a=[5, 0], b=[3, 9], rooms_per_actor=9)) == "b0"


def test_the_last_spare_is_kept_for_people_unless_there_will_be_no_other():
    assert chosen(layout(a=[1, 0]), urgent=False) is None
    assert chosen(layout(a=[1, 0], slots=2), urgent=False) == "a1"


def test_no_spare_goes_to_bots_while_people_wait():
    assert chosen(layout(a=[0, 0]), urgent=False) == "a0"
    assert chosen(layout(a=[0, 0]), urgent=False, people_wait=True) is None


def test_a_draining_node_gets_no_room_and_no_actor():
    cluster = layout(a=[0], b=[1, 1], draining="a")
    assert (chosen(cluster), node_for_spare(cluster, 0)) == (None, "b")


def test_a_node_that_could_not_reach_the_store_is_the_last_choice():
    assert chosen(layout(a=[0], b=[1, 0], shunned="a")) == "b1"
    assert node_for_spare(layout(a=[], b=[1, 1], shunned="a"), 0) == "b"
    assert node_for_spare(layout(a=[], shunned="a"), 0) == "a"


def test_spares_are_started_for_the_setting_and_for_the_rooms_that_wait():
    assert node_for_spare(layout(a=[0], b=[0, 1]), 0) is None
    assert node_for_spare(layout(a=[0], b=[0, 1]), 1) == "a"


def test_no_more_actors_start_at_once_than_there_are_cores():
    assert node_for_spare(layout(a=[], b=[], starting="a"), 9) == "b"
    assert node_for_spare(layout(a=[], b=[], starting="ab"), 9) is None


def test_a_full_cluster_asks_for_a_node_only_if_it_is_autoscaled_and_under_its_limit():
    full = {"a": [1, 1, 1, 0], "spare_actors": 2}
    assert node_for_spare(layout(**full), 0) is None
    assert node_for_spare(layout(**full, room_resource="rooms"), 0) == ANY_NODE
    assert node_for_spare(layout(**full, room_resource="rooms", max_rooms=2), 0) is None


def test_a_node_is_drained_no_faster_than_spares_can_take_over():
    leaving = misplaced(layout(a=[0, 1, 1, 1], b=[0, 0], draining="a"))
    assert [actor.name for actor in leaving] == ["a0", "a1", "a2"]


def test_a_spare_leaves_a_node_that_could_be_scaled_away():
    assert [m.name for m in misplaced(layout(a=[1], b=[0], room_resource="rooms"))] == ["b0"]
    assert misplaced(layout(a=[1], b=[0])) == []


@pytest.mark.parametrize(
    ("unleased", "silent", "store_works", "why"),
    [
        (600, 0, 0, None),  # The store is down for everyone.
        (600, 2, 1, None),  # It is only just back.
        (1, 0, 600, None),  # The store has lost the latest renewal.
        (1, 1, 600, "frozen"),
        (10, 10, 0, "frozen"),
        (4, 0, 4, "cut off from the store"),
    ],
)
def test_an_actor_with_no_lease_is_ended_only_for_a_fault_of_its_own(
    unleased, silent, store_works, why
):
    assert verdict(unleased, silent, store_works) == why


def shared(cluster):
    actor = actor_to_share(cluster)
    return actor and actor.name


def test_rooms_overflow_into_one_actor_a_core_up_to_the_limit():
    assert shared(layout(a=[1, 5, 1], overflow_rooms=5)) == "a1"
    assert shared(layout(a=[1, 5], b=[3, 1], overflow_rooms=9)) == "b0"
    assert shared(layout(a=[1, 5], b=[3, 1], overflow_rooms=6)) is None
    assert shared(layout(a=[1, 1])) is None


def test_no_room_overflows_into_a_node_that_drains_nor_by_choice_into_a_shunned_one():
    assert shared(layout(a=[5], b=[1], draining="a", overflow_rooms=9)) == "b0"
    assert shared(layout(a=[1], b=[5], shunned="a", overflow_rooms=9)) == "b0"


def test_a_room_moves_out_of_the_fullest_actor_once_every_spare_is_ready():
    assert next_move(layout(a=[2, 5, 0], overflow_rooms=9)) is None
    crowded, spare = next_move(layout(a=[2, 5, 0, 0], overflow_rooms=9))
    assert (crowded.name, spare.name) == ("a1", "a2")


def test_shared_rooms_on_full_nodes_still_make_the_autoscaler_add_one():
    full = layout(a=[9, 1, 1, 0], overflow_rooms=50, room_resource="rooms")
    assert node_for_spare(full, 0) == ANY_NODE


def test_a_strained_node_starts_only_the_actors_that_sharing_needs():
    def starts(**more):
        return node_for_spare(layout(strained="a", slots=9, **more), 0)

    assert starts(a=[9, 0], overflow_rooms=None) == "a"
    assert starts(a=[9, 1, 1], overflow_rooms=None) is None
    assert starts(a=[9, 1, 1], b=[1, 1, 1, 1], overflow_rooms=None) == "b"
    assert starts(a=[1, 1, 1], overflow_rooms=0) == "a"  # Or a new room would wait for ever.


def test_of_nodes_that_have_all_been_at_fault_the_first_is_trusted_again():
    nodes = layout(a=[], b=[], c=[], draining="c").nodes.values()
    assert to_shun({"a": 70, "b": 5}, nodes, now=10) == {"a"}
    assert to_shun({"a": 70, "b": 60}, nodes, now=10) == {"a"}
    assert to_shun({"a": 60, "b": 70, "c": 20}, nodes, now=10) == {"b", "c"}
