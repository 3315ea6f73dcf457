"""The hard bot: it samples deals that fit what its seat knows, and plays each one out.

1. A small network proposes up to eight cards, from what a player would count (`policy`). A pass is
   its choice alone, since playouts of passes gain under 0.1 points a round.
2. Deals are drawn that fit the known voids and the bot's own pass, weighted by clues (`belief`).
   The round is replayed in them, to see whether each seat plays like that network or like a second
   one, which imitates `medium`, and which deals explain the play best (`reading`).
3. Each candidate is played to the end of the round in the same deals (`playouts`). A network moves
   every seat from that seat's own view, so a playout cannot use hidden cards either.
4. The candidate that costs least is taken (`player`): its own score minus the table's mean, and in
   a round that can end the match, its chance of winning too.

A learned value in place of a playout's end gains nothing at this effort, though it would at a third
of it. Both networks and the clues' weights are in `model.npz`, which `training` makes.

Until Numba has compiled all this, the interpreter can run the first network (`compiler`).

`player` is the way in. It imports Numba, so only thinkers and the arena import it.
"""
