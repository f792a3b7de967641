"""Users' text, made safe to print."""


def plain(text: str) -> str:
    """One line in which control characters, which a terminal would obey, are spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
