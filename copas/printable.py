"""Text from a player, a server or a file's name must not steer a terminal, or break a line."""


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
