"""Throws every input at a room, in any order, and checks what must always hold."""

import json
import re
from contextlib import suppress
from copy import deepcopy
from functools import partial
from random import Random

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec.structs import astuple

from engine.cards import DECK, SEATS, points
from engine.coach import coaching
from engine.refusal import Refusal
from engine.room import places, views
from engine.saving import snapshot
from tests.engine.deals import any_hands
from tests.engine.table import NAMES, SECOND, Table

EVERYONE = (*NAMES, "Eva", "Flor")
anyone = st.sampled_from(EVERYONE)
seats = st.sampled_from(SEATS)
people_ids = st.sampled_from([f"p{n}" for n in range(1, 8)])
any_card = st.sampled_from([*DECK, "ZZ"])
seqs = st.none() | st.integers(0, 200)


def command(*kinds, **fields):
    return st.tuples(st.sampled_from(kinds), st.fixed_dictionaries(fields))


commands = st.one_of(
    command("sit", "remove_bot", seat=seats),
    command("add_bot", seat=seats, level=st.sampled_from([None, "easy", "medium", "hard"])),
    command("set_bot", seat=seats, level=st.sampled_from(["easy", "medium", "hard"])),
    command("allow_hints", allowed=st.booleans()),
    command("autoplay", on=st.booleans()),
    command("sit", "stand", "leave"),
    command("remove_person", "readmit", "unseat", "nudge", "hand_over", person=people_ids),
    command("lock", locked=st.booleans()),
    command("say", phrase=st.sampled_from(["hello", "oops"])),
    command("start", "pause", "resume", "new_match"),
    command("pass", cards=st.lists(any_card, max_size=4), seq=seqs),
    command("play", card=any_card, seq=seqs),
)
open_room = precondition(lambda self: not self.room.ended)


def cards_in(view) -> set[str]:
    return set(re.findall(r'"([2-9TJQKA][CDHS])"', json.dumps(view)))


def gets_a_round_finished(table: Table, name: str) -> bool:
    def attempt(kind, **fields):
        with suppress(Refusal):
            table.do(name, kind, **fields)

    table.room.finished_rounds.clear()
    for _ in range(60):
        for person in table.view["people"]:
            attempt("nudge", person=person["id"])
            attempt("unseat", person=person["id"])
        attempt("resume")
        if table.view["winner"]:
            attempt("new_match")
        attempt("sit")
        for seat in SEATS:
            attempt("add_bot", seat=seat)
        attempt("start")
        with suppress(Refusal):
            if table.you(name)["must"]:
                table.move(name)
        table.wait(15 * SECOND)
        if table.room.finished_rounds:
            return True
    return False


class AnyHistory(RuleBasedStateMachine):
    @initialize(
        seed=st.integers(0, 2**16),
        people=st.sampled_from([2, 3, 1, 4, 0, "bots only"]),
        phase=st.sampled_from(["playing", "passing", "round_over", "lobby"]),
        totals=st.sampled_from([[0, 0, 0, 0], [90, 95, 99, 90]]),
        turn_ms=st.sampled_from([None, 15 * SECOND]),
        pause_ms=st.sampled_from([800, 0]),
        end=st.sampled_from([100, 50]),
    )
    def create(self, seed, people, phase, totals, turn_ms, pause_ms, end):
        options = {"public": True, "turn_ms": turn_ms, "max_people": 5, "collect_ms": pause_ms}
        options["target"] = end
        totals = [total * end // 100 for total in totals]
        if people == "bots only":
            self.table = Table(lifetime_ms=300 * SECOND, bot_ms=2 * SECOND, **options)
        elif people:
            self.table = Table.seated(people, bot_ms=pause_ms, **options)
        else:
            self.table = Table(bot_ms=pause_ms, **options)
        chance = Random(seed)
        self.table.deals = [any_hands(chance) for _ in range(5)]
        if people in SEATS:
            self.table.play_until(phase)
        self.room.match.totals = [
            a + b for a, b in zip(self.room.match.totals, totals, strict=True)
        ]
        self.head_start = {1: totals}
        self.seq = 0
        self.last_taken = None
        self.secrets = {}
        self.owner = "p1"
        self.seen = self.seats_now()
        self.own_seat = {}
        """Of those who have none now: the seat that they were the last to have, in this match."""

    @property
    def room(self):
        return self.table.room

    def present(self) -> list[str]:
        return [name for name, person in self.table.ids.items() if person in self.room.connected]

    def seats_now(self):
        match = self.room.match_number, self.room.match.round is not None
        return match, self.table.seats("person")

    @invariant()
    def note_whose_seat_each_one_was(self):
        (earlier, before), (match, now) = self.seen, self.seats_now()
        self.own_seat |= {who: n for n, who in enumerate(before, 1) if who and who not in now}
        self.own_seat = {
            who: n
            for who, n in self.own_seat.items()
            if match == earlier and who not in now and not now[n - 1]
        }
        self.seen = match, now

    def attempt(self, action) -> bool:
        """A refusal changes nothing."""
        self.note_whose_seat_each_one_was()
        before = snapshot.dump(self.room), set(self.room.connected)
        try:
            action()
        except Refusal:
            assert (snapshot.dump(self.room), self.room.connected) == before
            return False
        return True

    def send(self, name, kind, fields):
        if name not in self.table.ids:
            return
        fields, person = {**fields, "id": f"at {self.room.seq}"}, self.table.ids[name]
        match, unfinished = self.room.match, self.room.match.under_way
        if self.attempt(lambda: self.table.do(name, kind, **fields)):
            self.last_taken = name, kind, fields
            if unfinished and (self.room.ended or self.room.match is not match):
                assert person == self.owner
            if kind == "hand_over":
                assert person == self.owner
                self.owner = fields["person"]
        self.the_room_changes_hands_only_when_its_owner_has_gone()

    @invariant()
    def the_room_changes_hands_only_when_its_owner_has_gone(self):
        people = self.room.people
        if people.owner != self.owner:
            assert self.owner not in people.by_id or people.by_id[self.owner].status == "left"
            self.owner = people.owner

    def is_given_a_seat(self, name, action):
        """If the room chooses one, it is their own whenever that is to be had."""
        self.note_whose_seat_each_one_was()
        own = self.own_seat.get(self.table.ids.get(name))
        to_be_had = own and not (self.table.place(name) or self.table.seat(own)["reserved_by"])
        action()
        if to_be_had:
            assert self.table.place(name) in (own, None)

    @open_room
    @rule(name=anyone, watch=st.booleans())
    def connect(self, name, watch):
        enter = partial(self.table.enter, name, watch=watch)
        self.is_given_a_seat(name, partial(self.attempt, enter))

    @open_room
    @rule(names=st.lists(anyone, max_size=3), how=st.sampled_from(["leave", "stand", "absence"]))
    def people_go_and_come_back_in_another_order(self, names, how):
        for name in names:
            self.disconnect(name) if how == "absence" else self.send(name, how, {})
        self.table.wait(120 * SECOND if how == "absence" and self.present() else 0)
        for name in [] if self.room.ended else reversed(names):
            self.connect(name, watch=False)
            self.is_given_a_seat(name, partial(self.send, name, "sit", {}))

    @open_room
    @rule(name=anyone)
    def the_room_expires_and_is_resumed(self, name):
        if name in self.table.ids and self.table.may_resume(name):
            self.table.resume(name)
            self.last_taken = None  # A saved match forgets those who only watched.

    @open_room
    @rule(name=anyone)
    def disconnect(self, name):
        if name in self.table.ids:
            self.table.drop(name)

    @open_room
    @rule(name=anyone, batch=st.lists(commands, min_size=1, max_size=4))
    def anyone_commands(self, name, batch):
        for kind, fields in batch:
            self.send(name, kind, fields)
            self.seats_and_people_agree()

    @open_room
    @rule(name=anyone, seat=seats)
    def anyone_sits(self, name, seat):
        self.send(name, "sit", {"seat": seat})

    @open_room
    @rule(name=anyone)
    def anyone_leaves(self, name):
        self.send(name, "leave", {})

    @open_room
    @rule(name=anyone, unlists=st.booleans())
    def an_operator_steps_in(self, name, unlists):
        self.room.expel(self.table.ids.get(name, "nobody"), self.table.now)
        if unlists:
            self.room.unlist(self.table.now)

    @open_room
    @rule(command=commands)
    def the_host_commands(self, command):
        self.send(self.table.host, *command)

    @open_room
    @rule(name=anyone, wait=st.sampled_from([0, 60 * SECOND]))
    def anyone_nudges_whoever_is_awaited(self, name, wait):
        self.table.wait(15 * SECOND)
        for awaited in [] if self.room.ended else self.table.view["awaited"]:
            self.send(name, "nudge", {"person": awaited["person"]})
        self.table.wait(wait)

    @open_room
    @rule(name=anyone, comes=st.booleans())
    def a_stranger_is_promised_a_place(self, name, comes):
        if name not in (*self.table.ids, "Ana"):  # Hers is the creator's token, and no new one.
            self.room.promise_place(f"token-{name}", self.table.now)
            if comes and f"token-{name}" in self.room.people.promised_ms:
                self.table.enter(name)
                assert self.table.you(name)["seat"] or self.table.you(name)["reserved"]

    @open_room
    @rule(name=anyone)
    def anyone_at_the_table_can_get_it_going_while_all_the_others_idle(self, name):
        if name in self.present() and self.table.you(name)["may_nudge"]:
            assert gets_a_round_finished(deepcopy(self.table), name)

    @open_room
    @rule(seat=seats)
    def a_bot_turns_hard(self, seat):
        self.send(self.table.host, "set_bot", {"seat": seat, "level": "hard"})

    @precondition(lambda self: self.room.to_think and not self.room.ended)
    @rule(back=st.integers(0, 3), answer=st.sampled_from([None, "good", "bad"]))
    def a_thinker_answers_in_time_or_late(self, back, answer):
        thought = self.room.to_think.pop(-min(back + 1, len(self.room.to_think)))
        good = list(thought.known.legal[-1:] or thought.known.hand[:3])
        seen = self.table.view
        self.room.conclude(
            thought, answer and (good if answer == "good" else ["ZZ"]), self.table.now
        )
        assert self.table.view == seen

    @open_room
    @rule()
    def the_points_are_played_out_and_all_ask_for_autoplay(self):
        room = self.room
        while room.match.in_round and room.match.round.points_remain:
            if room.pause_reason or room.ended:
                return
            self.table.step()
        for name in self.present():
            self.send(name, "autoplay", {"on": True})

    @open_room
    @rule(name=anyone)
    def offer_a_transfer(self, name):
        secret, person = f"secret {self.room.seq}", self.table.ids.get(name, "nobody")
        if self.attempt(lambda: self.room.offer_transfer(person, secret, self.table.now)):
            self.secrets[secret] = person

    @precondition(lambda self: self.secrets and not self.room.ended)
    @rule()
    def take_a_transfer_twice(self):
        secret, person = self.secrets.popitem()

        def take(token):
            assert self.room.enter([token], "Nobody", self.table.now, transfer=secret).id == person

        self.attempt(lambda: take(f"token for {secret}"))
        assert not self.attempt(lambda: take("another token"))
        assert "Nobody" not in self.table.people

    @precondition(lambda self: self.room.seq > 150 and not self.room.ended)
    @rule(name=anyone)
    def close(self, name):
        self.send(name, "close", {})

    @open_room
    @rule(kind=st.sampled_from(["close", "new_match"]))
    def the_host_drops_and_whoever_takes_over_tries_to_end_the_match(self, kind):
        self.disconnect(self.table.host)
        self.table.wait(30 * SECOND)
        if not self.room.ended:
            self.send(self.table.host, kind, {})

    @precondition(lambda self: self.last_taken and not self.room.ended)
    @rule()
    def repeat_the_last_command(self):
        name, kind, fields = self.last_taken
        before = snapshot.dump(self.room)
        if fields["id"] in self.room.people.by_id[self.table.ids[name]].recent_ids:
            self.table.do(name, kind, **fields)
        assert snapshot.dump(self.room) == before

    @open_room
    @rule(steps=st.sampled_from([1, 3, 10, 70]))
    def play_on(self, steps):
        for _ in range(steps):
            if self.room.pause_reason or not self.room.match.in_round or self.room.ended:
                self.send(self.table.host, "start", {})
                return
            self.table.step()

    @rule(ms=st.sampled_from([1, 800, 5 * SECOND, 15 * SECOND, 30 * SECOND, 120 * SECOND]))
    def time_passes(self, ms):
        self.table.wait(ms)

    @open_room
    @rule(names=st.lists(anyone))
    def a_gateway_goes_away(self, names):
        self.table.cut_off(*set(names) & set(self.present()))

    @open_room
    @rule(return_at_once=st.booleans())
    def the_room_is_saved_and_recovered(self, return_at_once):
        """Recovery gives exactly the room that an outage with no crash gives."""
        saved, present, live = snapshot.dump(self.room), self.present(), self.room
        self.table.crash()
        live.outage([*live.connected, live.people.owner], self.table.now)
        assert snapshot.dump(self.room) == snapshot.dump(live), saved
        assert self.table.view == views.room_view(live, self.table.now)
        for name, person in self.table.ids.items():
            assert self.table.you(name) == views.you_view(live, person)
        for name in present if return_at_once else []:
            self.table.enter(name)

    @invariant()
    def cards_are_conserved(self):
        if round_ := self.room.match.round:
            held = [card for hand in round_.hands.values() for card in hand]
            assert sorted(held + [play.card for play in round_.plays]) == sorted(DECK)
            for seat in SEATS:
                played = sum(play.seat == seat for play in round_.plays)
                assert len(round_.hands[seat]) + played == 13

    @invariant()
    def points_are_conserved(self):
        view, round_ = self.table.view, self.room.match.round
        if round_:
            loose = [card for hand in round_.hands.values() for card in hand]
            loose += [play["card"] for play in view["trick"]]
            assert sum(self.table.seats("points")) + sum(map(points, loose)) == 26
        rows = [score["points"] for score in view["sheet"]]
        assert all(sum(row) == 26 or sorted(row) == [0, 26, 26, 26] for row in rows)
        rows.append(self.head_start.get(view["match"], [0, 0, 0, 0]))
        assert self.table.seats("total") == [sum(column) for column in zip(*rows, strict=True)]

    @invariant()
    def no_view_shows_a_hidden_card(self):
        round_ = self.room.match.round
        public = {play.card for play in round_.plays} if round_ else set()
        assert cards_in([self.table.view, views.summary(self.room)]) <= public
        for name, person in self.table.ids.items():
            own = set()
            for number, seat in zip(SEATS, self.room.seating.seats, strict=True):
                if seat.person == person and self.room.match.in_round:
                    own = {*round_.dealt[number - 1], *round_.hands[number]}
                    own |= {play.card for play in round_.plays if play.seat == number}
            assert cards_in(self.table.you(name)) <= own
            with suppress(Refusal):
                known = coaching.position_for_hint(self.room, person)
                assert cards_in(astuple(known)) <= own | public

    @invariant()
    def autoplay_is_on_only_where_it_may_be(self):
        for name in self.table.ids:
            you = self.table.you(name)
            assert you["may_autoplay"] or not you["autoplay"]

    @invariant()
    def someone_or_some_clock_can_move_the_room_on(self):
        if self.room.ended or self.room.deadline() is not None:
            return
        if self.room.match.in_round and not self.room.pause_reason:
            assert any(self.table.you(name)["must"] for name in self.present())
        else:
            assert self.table.host in self.present()

    @invariant()
    def seats_and_people_agree(self):
        view, in_round = self.table.view, self.room.match.in_round
        claims = [seat["name"] for seat in view["seats"] if seat["kind"] == "human"]
        claims += [seat["reserved_by"] for seat in view["seats"] if seat["reserved_by"]]
        assert len(claims) == len(set(claims))
        assert places.unpromised(self.room) >= 0
        assert {*claims, *self.present()} <= set(self.table.people)
        bots = sum(seat["kind"] == "bot" and not seat["stand_in"] for seat in view["seats"])
        assert bots == 4 if view["bot_only"] else bots <= 3
        for seat in view["seats"]:
            pending = seat["leaving"] or seat["stand_in"] or seat["reserved_by"]
            assert seat["kind"] != "free" if in_round else not pending

    @invariant()
    def seq_never_goes_back(self):
        assert self.room.seq >= self.seq
        assert all(happened["seq"] <= self.room.seq for happened in self.table.view["events"])
        self.seq = self.room.seq

    def teardown(self):
        """Whatever came before, a newcomer can see the round out, and the room then ends."""
        if not hasattr(self, "seq"):
            return
        table = self.table
        table.drop(*self.present())
        with suppress(Refusal):
            if not (self.room.ended or self.room.options.bot_only):
                table.enter("Zeca", watch=True)
        if "Zeca" in table.ids:
            table.wait(30 * SECOND)
            table.do("Zeca", "resume")
            table.wait(600 * SECOND)
            assert not self.room.match.in_round
            table.drop("Zeca")
        table.wait(600 * SECOND)
        assert self.room.ended


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(
    max_examples=100,
    stateful_step_count=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
