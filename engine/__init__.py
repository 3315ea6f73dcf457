"""Hearts and its rooms as pure state machines: time and chance are arguments."""
