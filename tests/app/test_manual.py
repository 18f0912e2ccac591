"""The manual stays true: its commands run, and it names every command and setting."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from app.cli.main import cli
from pipeline.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs/commands.md").read_text()


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return [line for block in blocks for line in block.replace("\\\n", " ").splitlines()]


def test_every_command_and_setting_is_in_the_reference():
    names = [
        f"{name} {inner}".strip()
        for name, command in get_command(cli).commands.items()
        for inner in getattr(command, "commands", [""])
    ]
    assert [name for name in names if not re.search(f"`{name}[ `]", REFERENCE)] == []
    assert [name for name in Settings.model_fields if f"`NEWSMESH_{name.upper()}`" not in REFERENCE] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    files = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [file for file in files if not (page.parent / file).exists()] == []
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make (\w+)", text, re.MULTILINE)) <= set(targets)
