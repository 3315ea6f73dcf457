"""Carrying a seat to another device. In the engine, secrets and tokens are already hashes."""

import pytest

from engine.room.people import REMEMBERED_DEVICES, TRANSFER_MS
from engine.saving import snapshot
from tests.engine.table import SECOND, Table, refused


def offer(table: Table, name: str, secret: str = "secret") -> None:
    table.room.offer_transfer(table.ids[name], secret, table.now)


def take(table: Table, secret: str = "secret", token: str = "phone") -> str:
    return table.room.enter([token], "Someone", table.now, transfer=secret).id


def test_the_new_device_is_the_same_person_and_both_tokens_work():
    table = Table.at("playing")
    offer(table, "Bia")
    assert take(table) == table.ids["Bia"]
    table.crash()
    for token in ("phone", "token-Bia"):
        assert table.room.enter([token], "Other", table.now).id == table.ids["Bia"]
    assert (table.people, table.you("Bia")["seat"]) == (["Ana", "Bia"], 2)


def test_a_secret_works_once_but_its_hello_may_be_repeated():
    table = Table.seated()
    offer(table, "Bia")
    assert take(table) == take(table)
    with refused("no_person"):
        take(table, token="another")


def test_a_wrong_or_replaced_secret_admits_nobody():
    table = Table.seated()
    offer(table, "Bia", "first")
    offer(table, "Bia", "second")
    for secret in ("first", "wrong"):
        with refused("no_person"):
            take(table, secret)
    assert (take(table, "second"), table.people) == (table.ids["Bia"], ["Ana", "Bia"])


def test_a_secret_outlives_a_crash_and_lasts_to_its_last_moment():
    table = Table.seated()
    offer(table, "Bia")
    table.crash()
    table.enter("Ana")
    table.wait(TRANSFER_MS - 1)
    assert take(table) == table.ids["Bia"]
    assert table.people == ["Ana", "Bia"]  # She was absent, and enters under her own name.


def test_a_secret_lapses_during_a_pause_and_the_lapse_is_a_change_to_save():
    table = Table.seated()
    table.do("Ana", "pause")
    offer(table, "Bia")
    assert table.room.deadline() == table.now + TRANSFER_MS
    table.wait(TRANSFER_MS)
    assert b"secret" not in snapshot.dump(table.room)
    with refused("no_person"):
        take(table)


def test_a_secret_has_lapsed_even_if_the_tick_is_late():
    table = Table.seated()
    offer(table, "Bia")
    table.now += TRANSFER_MS
    with refused("no_person"):
        take(table)


@pytest.mark.parametrize("how", ["leave", "remove_person"])
def test_going_cancels_the_secret(how):
    table = Table.seated()
    offer(table, "Bia")
    if how == "leave":
        table.do("Bia", how)
    else:
        table.do("Ana", how, person=table.ids["Bia"])
    with refused("no_person"):
        take(table)


def test_removal_refuses_every_token_of_the_person():
    table = Table.seated()
    offer(table, "Bia")
    take(table)
    table.do("Ana", "remove_person", person=table.ids["Bia"])
    for token in ("phone", "token-Bia"):
        with refused("removed"):
            table.room.enter([token], "Bia", table.now)


def test_a_full_room_does_not_use_the_secret_up():
    table = Table.seated(max_people=2)
    offer(table, "Bia")
    table.do("Bia", "stand")
    table.drop("Bia")
    table.wait(120 * SECOND)
    table.enter("Caio")
    with refused("room_full"):
        take(table)
    table.do("Caio", "leave")
    assert take(table) == table.ids["Bia"]


def test_a_person_keeps_their_first_token_and_their_latest_few():
    table = Table.seated()
    phones = [f"phone {n}" for n in range(REMEMBERED_DEVICES + 1)]
    for phone in phones:
        offer(table, "Bia")
        take(table, token=phone)
    assert table.room.people.by_id[table.ids["Bia"]].credentials == ["token-Bia", *phones[1:]]
