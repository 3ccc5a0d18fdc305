"""Names that must not repeat: of columns, terms, pins, and variables in scripts."""

from collections.abc import Iterable


def made_unique(
    names: Iterable[str], taken: Iterable[str] = (), form: str = "{} ({})"
) -> list[str]:
    """A name that is `taken`, or was met before, gets the first number that makes it a new one."""
    wanted, used = list(names), set(taken)
    reserved = used.union(wanted)
    if len(reserved) == len(used) + len(wanted):
        return wanted
    copies: dict[str, int] = {}
    for place, name in enumerate(wanted):
        while name in used and wanted[place] in reserved:
            copies[name] = copies.get(name, 1) + 1
            wanted[place] = form.format(name, copies[name])
        used.add(name)
        reserved.add(wanted[place])
    return wanted
