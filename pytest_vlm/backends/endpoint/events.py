"""Server-sent events, from bytes as they arrive."""


class EventReader:
    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._is_error = False

    def feed(self, received: bytes) -> list[tuple[bytes, bool]]:
        """The data of each event that these bytes complete, and whether it is an error's."""
        self._line += received
        if b"\n" not in received:
            return []
        *lines, rest = bytes(self._line).split(b"\n")
        self._line = bytearray(rest)
        events = []
        for line in lines:
            name, _, value = line.partition(b":")
            if name in (b"data", b"error"):  # older llama.cpp has a field of its own for errors
                self._data.append(value.strip())
                self._is_error |= name == b"error"
            elif name == b"event":
                self._is_error = value.strip() == b"error"
            elif not line.strip():
                if any(self._data):
                    events.append((b"\n".join(self._data), self._is_error))
                self._data, self._is_error = [], False
        return events

    def end(self) -> list[tuple[bytes, bool]]:
        """A last event that lacks its blank line."""
        return self.feed(b"\n\n")
