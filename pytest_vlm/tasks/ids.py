"""Ids that are unique in their file."""


class UniqueIds(dict[str, int]):
    """The ids taken, each with the last number that was put after it."""

    def take(self, wanted: str) -> str:
        """`wanted`, or else the first of wanted-2, wanted-3, ... that is free."""
        free = wanted
        while free in self:
            self[wanted] += 1
            free = f"{wanted}-{self[wanted]}"
        self[free] = 1
        return free
