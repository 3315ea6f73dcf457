"""What the server's operator may do to a room, and what a room counts for them."""

from engine.saving import snapshot
from tests.engine.table import Table, refused


def test_an_unlisted_room_is_private_after_a_crash_and_a_reopening():
    table = Table.seated(public=True, turn_ms=30_000)
    assert table.room.listed
    table.room.unlist(table.now)
    table.crash()
    table.enter("Ana")
    assert not table.room.listed
    table.expire()
    assert not snapshot.load_expired(snapshot.dump_expired(table.room, 1)).options.public


def test_an_expelled_creator_loses_the_seat_and_the_hosting_and_no_host_undoes_it():
    table = Table.at("playing")
    table.room.expel(table.ids["Ana"], table.now)
    table.crash()
    table.enter("Bia")
    assert (table.host, table.view["seats"][0]["kind"]) == ("Bia", "bot")
    assert [e["name"] for e in table.view["events"] if e.get("by_operator")] == ["Ana"]
    table.refuse("no_person", "Bia", "readmit", person=table.ids["Ana"])
    with refused("removed"):
        table.enter("Ana")


def test_a_host_can_still_undo_their_own_removals():
    table = Table.seated(3)
    table.do("Ana", "remove_person", person=table.ids["Bia"])
    for name in ("Bia", "Caio"):
        table.room.expel(table.ids[name], table.now)
    assert [each["name"] for each in table.you("Ana")["removed"]] == ["Bia"]


def test_a_match_is_counted_when_it_is_won_and_not_when_it_is_abandoned():
    table = Table.at("round_over")
    table.do("Ana", "new_match")
    assert "matches" not in dict(table.room.take_effects().counts)
    table.play_until("match_over")
    assert dict(table.room.take_effects().counts)["matches"] == 1
