"""The diseases that matter at their first report. The user's own list, in the data folder, replaces the bundled one."""

from pathlib import Path

from charset_normalizer import from_bytes

from model.errors import NewsmeshError
from model.mesh.lexicon import load_lexicon
from model.mesh.vocabulary import Heading, Vocabulary

FILE_NAME = "priority-diseases.txt"
BUNDLED = Path(__file__).with_name(FILE_NAME)


def priority_text(home: Path) -> str:
    if (home / FILE_NAME).exists():
        return str(from_bytes((home / FILE_NAME).read_bytes()).best() or "")
    return BUNDLED.read_text(encoding="utf-8")


def load_priority_diseases(home: Path, vocabulary: Vocabulary) -> tuple[Heading, ...]:
    return _parse(priority_text(home), home, vocabulary)


def save_priority_diseases(home: Path, vocabulary: Vocabulary, text: str) -> tuple[Heading, ...]:
    diseases = _parse(text, home, vocabulary)
    unfinished = (home / FILE_NAME).with_suffix(".part")
    unfinished.write_text("\n".join(text.splitlines()) + "\n", encoding="utf-8")
    unfinished.replace(home / FILE_NAME)
    return diseases


def reset_priority_diseases(home: Path) -> None:
    (home / FILE_NAME).unlink(missing_ok=True)


def _parse(text: str, home: Path, vocabulary: Vocabulary) -> tuple[Heading, ...]:
    diseases: dict[str, Heading] = {}
    unknown = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (name := line.partition("#")[0].strip()):
            continue
        heading = vocabulary.find(name)
        uis = [heading.ui] if heading else load_lexicon(home).find(name)
        diseases |= {ui: vocabulary[ui] for ui in uis}
        if not uis:
            unknown.append(f"“{name[:60]}” (line {number})")
    if unknown:
        raise NewsmeshError(
            f"In the list of priority diseases, no heading is called {', '.join(unknown[:10])}. "
            "Write one disease a line; the Headings page has their names."
        )
    return tuple(diseases.values())
