"""Only one process can open a DuckDB file. Its owner holds a lock, and a server also says where it listens."""

import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from model.errors import NewsmeshError


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"


class Ownership:
    def __init__(self, home: Path) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise NewsmeshError(f"Cannot use {home} as the data folder: {error.strerror}.") from None
        # The system frees this lock when its process dies, so a crash leaves nothing to clean up.
        self._lock = FileLock(home / "owner.lock", thread_local=False)
        self._notice = home / "owner.json"

    def take(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        self.withdraw()  # what a killed server left
        return True

    def announce(self, address: Address) -> None:
        _write_private(self._notice, json.dumps(asdict(address)))

    def server(self) -> Address | None:
        """Where the owner listens, if it is a server and has started."""
        try:
            return Address(**json.loads(self._notice.read_text(encoding="utf-8")))
        except FileNotFoundError:
            return None

    def withdraw(self) -> None:
        """From now on others wait for the lock, as they do for a command."""
        self._notice.unlink(missing_ok=True)

    def release(self) -> None:
        self.withdraw()
        self._lock.release()


def access_token(home: Path) -> str:
    """The folder's sign-in token. It outlives restarts, so that bookmarks and feed readers keep working."""
    path = home / "token"
    if not path.exists() or not path.read_text(encoding="utf-8").strip():
        _write_private(path, secrets.token_urlsafe(32))
    return path.read_text(encoding="utf-8").strip()


def _write_private(path: Path, text: str) -> None:
    unfinished = path.with_suffix(".part")
    unfinished.touch(mode=0o600)
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(path)
