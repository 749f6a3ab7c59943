"""Following a file that another process appends to."""

from pathlib import Path


class Tail:
    def __init__(self, path: Path, offset: int = 0) -> None:
        self._path, self._offset = path, offset

    def read_lines(self) -> list[bytes]:
        """The whole lines added since the last call, without their newlines. A missing file has none."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                data = file.read()
        except FileNotFoundError:
            return []
        self._offset += data.rfind(b"\n") + 1
        return data.split(b"\n")[:-1]
