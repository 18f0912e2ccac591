"""The manual stays true: its commands run, and it names every command and setting."""

import os
import re
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
from typer.main import get_command

from app.cli.main import cli
from pipeline.settings import Settings
from tests.model.samples import HEADINGS, descriptor_xml, literature, write_xml
from tests.running import NEWSMESH, Folder

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These would contact NLM, a model hub or a cluster, so only their options are checked. tests/model runs them locally.
NEEDS_OTHERS = re.compile(r"--download|--encoder|--scheduler|mesh update$")
NEWS = """title,text,published,mesh_ui
Measles outbreak at a school,Doctors confirmed measles in twelve unvaccinated children.,2026-03-03,D008457
Insulin runs short,Pharmacies warn patients with diabetes of a shortage of insulin.,2026-03-04,D007328
"""
REFERENCE = (ROOT / "docs/commands.md").read_text()


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = [line.partition("  #")[0] for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    return [line.strip() for line in lines if line.startswith(("newsmesh ", "echo ", "curl "))]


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


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, outlet):
    for name in ("news.csv", "labelled.csv"):
        (tmp_path / name).write_text(NEWS)
    write_xml(tmp_path / "records.xml.gz", literature())
    (tmp_path / "desc2027.gz").write_bytes(descriptor_xml(HEADINGS))
    nowhere = "http://127.0.0.1:9"
    folder, commands = Folder(tmp_path / "home", pubmed_url=nowhere, mesh_url=nowhere), commands_in(page)
    environment = folder.environment | {"PATH": f"{NEWSMESH.parent}{os.pathsep}{os.environ['PATH']}", "no_proxy": "*"}

    needs_server = any(re.match("curl|newsmesh (health|corrections)", command) for command in commands)
    with folder.serving() if needs_server else nullcontext() as server:
        if "newsmesh corrections > corrections.jsonl" in commands:
            folder.run("import", tmp_path / "news.csv")
            server.put("/api/articles/1/headings/D012574", json={"assigned": True}).raise_for_status()
        for command in commands:
            local = command.replace("https://www.example.org/feed.xml", outlet.feed_url)
            local = local.replace("curl ", "curl --fail ").replace(
                "http://127.0.0.1:8501", server.url if server else ""
            )
            local += " --help" * bool(NEEDS_OTHERS.search(command))
            assert all(host == "127.0.0.1" for host in re.findall(r"https?://([\w.]+)", local))
            done = subprocess.run(local, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{command}\n{done.stderr}"
