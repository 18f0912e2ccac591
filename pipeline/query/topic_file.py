"""Where topics are kept: the bundled topics.txt, until the user's edits put a copy in the data folder."""

import re
from pathlib import Path

from model.errors import NewsmeshError

FILE_NAME = "topics.txt"
BUNDLED = Path(__file__).with_name(FILE_NAME)


def read_topics(home: Path | None) -> dict[str, str]:
    """Each topic's query by its name. Without a data folder, the bundled ones."""
    path = home / FILE_NAME if home and (home / FILE_NAME).is_file() else BUNDLED
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise NewsmeshError(f"{path} is not in UTF-8. Save it again with that encoding.") from None
    topics: dict[str, str] = {}
    name = ""
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        if parts := re.fullmatch(r"(\w[^=]*)=(.*)", line):
            name = parts[1].strip()
            topics[name] = parts[2].strip()
        elif name and line[0].isspace():
            topics[name] += " " + line.strip()
        else:
            raise NewsmeshError(f"{path}, line {number}: write it like this: measles = measles[mh] OR MMR[tiab]")
    return topics


def write_topics(home: Path, topics: dict[str, str]) -> None:
    explanation = BUNDLED.read_text(encoding="utf-8").partition("\n\n")[0]
    lines = [f"{name} = {' '.join(query.split())}" for name, query in topics.items()]
    unfinished = home / f"{FILE_NAME}.part"
    unfinished.write_text("\n".join([explanation, "", *lines, ""]), encoding="utf-8")
    unfinished.replace(home / FILE_NAME)
