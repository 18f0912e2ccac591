"""Which files make up the model in use.

A model is a set of parts, each a file or a folder with a fixed name. A user's model lies in `models/` in the data
folder and holds only the parts that were trained there; the bundled model supplies the rest. `models/history` lists
the user's models with the active one last. Replacing that one file is what switches models, so a model takes effect
whole or not at all.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from model.errors import NewsmeshError
from model.mesh.vocabulary import BUNDLED, FILE_NAME

_UNFINISHED = "unfinished-"


@dataclass(frozen=True, slots=True)
class ModelStore:
    home: Path | None = None  # without a data folder there is only the bundled model

    def path(self, part: str) -> Path:
        """Where a part, such as "centroids.npz", lies. It does not exist if neither model has it."""
        active = self.active()
        return active / part if active and (active / part).exists() else BUNDLED / part

    def active(self) -> Path | None:
        """The folder of the user's model, or None while the bundled one is in use."""
        history = self.history()
        return self._models / history[-1] if history else None

    def history(self) -> list[str]:
        """The names of the user's models, oldest first."""
        if self.home is None or not (self._models / "history").exists():
            return []
        return (self._models / "history").read_text(encoding="utf-8").split()

    def version(self) -> str:
        """A short id that changes with any part of the model and with MeSH. It takes about a millisecond."""
        digest = hashlib.sha256("".join(self.history()[-1:]).encode())
        updated_mesh = [self.home / FILE_NAME] if self.home else []
        for path in filter(Path.is_file, [*sorted(BUNDLED.rglob("*")), *updated_mesh]):
            # Zip and gzip files end with checksums of all that they hold.
            with path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - 4096))
                digest.update(f"{path.name}{size}".encode() + file.read())
        return digest.hexdigest()[:12]

    @contextmanager
    def new_model(self) -> Iterator[Path]:
        """An empty folder to write parts into. If the block ends well, they take effect, with the other parts kept."""
        with self._lock():
            for abandoned in self._models.glob(_UNFINISHED + "*"):
                shutil.rmtree(abandoned)
            folder = self._models / f"{_UNFINISHED}{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}"
            folder.mkdir()
            try:
                yield folder
                self._carry_over(folder)
                for path in filter(Path.is_file, folder.rglob("*")):
                    with path.open("rb+") as file:
                        os.fsync(file.fileno())
                name = folder.name.removeprefix(_UNFINISHED)
                folder.rename(self._models / name)
                self._write_history([*self.history(), name])
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def go_back(self) -> Path:
        """Return to the model that was in use before. The folder of the one given up is kept, and returned."""
        with self._lock():
            if not (active := self.active()):
                raise NewsmeshError("The bundled model is in use, and there is no earlier one to go back to.")
            self._write_history(self.history()[:-1])
            return active

    def activate(self, name: str) -> None:
        """Use a model again that was given up."""
        with self._lock():
            if name not in self.names():
                raise NewsmeshError(f"There is no model named {name!r}. `newsmesh model list` shows the names.")
            self._write_history([*(other for other in self.history() if other != name), name])

    def names(self) -> list[str]:
        """Every finished model in the data folder, oldest first."""
        folders = self._models.glob("*/") if self.home else ()
        return sorted(path.name for path in folders if path.is_dir() and not path.name.startswith(_UNFINISHED))

    @property
    def _models(self) -> Path:
        if self.home is None:
            raise ValueError("The bundled model cannot be changed")
        return self.home / "models"

    def _carry_over(self, folder: Path) -> None:
        active = self.active()
        for part in active.iterdir() if active and active.exists() else ():
            if not (folder / part.name).exists():
                (shutil.copytree if part.is_dir() else shutil.copyfile)(part, folder / part.name)

    def _write_history(self, names: list[str]) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self._models, delete=False, encoding="utf-8") as file:
            file.write("".join(f"{name}\n" for name in names))
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self._models / "history")

    @contextmanager
    def _lock(self) -> Iterator[None]:
        self._models.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._models / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise NewsmeshError("A model is being trained in this data folder. Wait until it has finished.") from None
        try:
            yield
        finally:
            lock.release()
