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

BUNDLED_NAME = "bundled"
_UNFINISHED = "unfinished-"


@dataclass(frozen=True, slots=True)
class ModelStore:
    home: Path | None = None  # without a data folder there is only the bundled model
    draft: Path | None = None  # a model in the making, whose parts come first, for the parts that build on them

    def path(self, part: str) -> Path:
        """Where a part, such as "centroids.npz", lies. It does not exist if neither model has it."""
        folders = filter(None, (self.draft, self.active()))
        return next((folder / part for folder in folders if (folder / part).exists()), BUNDLED / part)

    def name(self) -> str:
        """Of the model in use."""
        return (self.history() or [BUNDLED_NAME])[-1]

    def names(self) -> list[str]:
        """Every finished model, oldest first."""
        folders = self._models.glob("*") if self.home else ()
        own = (path.name for path in folders if path.is_dir() and not path.name.startswith(_UNFINISHED))
        return [BUNDLED_NAME, *sorted(own)]

    def parts(self, name: str) -> list[str]:
        return sorted(part.name for part in (BUNDLED if name == BUNDLED_NAME else self._models / name).iterdir())

    def active(self) -> Path | None:
        """The folder of the user's model, or None while the bundled one is in use."""
        name = self.name()
        return None if name == BUNDLED_NAME else self._models / name

    def history(self) -> list[str]:
        """The models that have been put to use, in that order. One whose folder has been deleted is passed over."""
        if self.home is None or not (self._models / "history").exists():
            return []
        names = (self._models / "history").read_text(encoding="utf-8").split()
        return [name for name in names if name == BUNDLED_NAME or (self._models / name).is_dir()]

    def version(self) -> str:
        """A short id that changes with any part of the model and with MeSH. It takes about a millisecond."""
        digest = hashlib.sha256(self.name().encode())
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

    def go_back(self) -> str:
        """Return to the model that was in use before. The one given up is kept, and its name returned."""
        with self._lock():
            if not (history := self.history()):
                raise NewsmeshError("The bundled model is in use, and there is no earlier one to go back to.")
            self._write_history(history[:-1])
            return history[-1]

    def activate(self, name: str) -> None:
        with self._lock():
            if name not in self.names():
                raise NewsmeshError(f"There is no model named {name!r}. `newsmesh model list` shows the names.")
            if name != self.name():
                self._write_history([*self.history(), name])

    @property
    def _models(self) -> Path:
        if self.home is None:
            raise ValueError("The bundled model cannot be changed")
        return self.home / "models"

    def _carry_over(self, folder: Path) -> None:
        active = self.active()
        for part in active.iterdir() if active else ():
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
