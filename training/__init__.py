"""Trains the hard bot's model by self-play. The shipped one takes about 45 minutes:

    python -m training engine/bots/hard/model.npz --rounds 4000000

The network learns by actor-critic, with a critic that sees all four hands and is then discarded.
The imitation learns the choices of `medium`, and guesses 96% of them. The clues are learned from
play among those two.

Train everything again after a change to `features.py`. After a change to `medium` or `belief.py`,
`--keep-policy` is enough, and takes six minutes.
"""
