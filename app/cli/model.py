"""Commands that look after the model and MeSH. They run in this process, whether or not the server is up."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import Format, FormatOption, print_records, progress_bar, say
from model.errors import NewsmeshError
from model.training.options import FineTuning, Learner, Options, Progress

if TYPE_CHECKING:
    from model.store import ModelStore

PUBMED_ADDRESS = "https://ftp.ncbi.nlm.nih.gov/pubmed"
MESH_ADDRESS = "https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh"
METHODS = "fusion, centroid, exemplar, siblings, cooccurrence or transformer"
FILES = "Baseline or update XML, .nbib exports, labelled tables, exported corrections, or folders of them."
RETAG = "New articles get it at once, and `newsmesh retag` applies it to the stored ones."
_DEFAULT = Options()

mesh_app = typer.Typer(help="Look after the MeSH vocabulary.", no_args_is_help=True)
model_app = typer.Typer(help="List the trained models, and go back to an earlier one.", no_args_is_help=True)

Encoder = Annotated[str, typer.Option(help="transformer: a folder, or a model's name on Hugging Face.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Local processes; by default, one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")]
Scratch = Annotated[Path | None, typer.Option(help="Where parsed records wait; a cluster must share it.")]
Sample = Annotated[int, typer.Option(min=1, help="The most records for every part but the centroids.")]


def train(
    files: Annotated[list[Path] | None, typer.Argument(help=FILES)] = None,
    method: Annotated[str | None, typer.Option(help=f"{METHODS}; or all, less the transformer.")] = None,
    fresh: Annotated[
        bool | None,
        typer.Option(
            "--fresh/--add",
            help="Start afresh, or add to the centroids in use, which is the default for fewer records than theirs.",
            show_default=False,
        ),
    ] = None,
    download: Annotated[bool, typer.Option("--download", help="Fetch NLM's baseline (tens of GB) first.")] = False,
    updates: Annotated[bool, typer.Option("--updates", help="Fetch the daily updates as well.")] = False,
    address: Annotated[
        str, typer.Option(help="Where to fetch them from.", envvar="NEWSMESH_PUBMED_URL")
    ] = PUBMED_ADDRESS,
    workers: Workers = None,
    scheduler: Scheduler = None,
    scratch: Scratch = None,
    sample: Sample = _DEFAULT.sample,
    major_only: Annotated[bool, typer.Option("--major-only", help="centroid: learn only major headings.")] = False,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="BRANCH", help="centroid: skip a branch, such as Z or L01.")
    ] = None,
    min_records: Annotated[
        int, typer.Option(min=1, help="centroid: records that a heading needs.")
    ] = _DEFAULT.min_records,
    learner: Annotated[
        Learner, typer.Option(case_sensitive=False, help="siblings: the classifier.")
    ] = _DEFAULT.learner,
    encoder: Encoder = _DEFAULT.fine_tuning.encoder,
    epochs: Annotated[int, typer.Option(min=1, help="transformer: passes.")] = _DEFAULT.fine_tuning.epochs,
    learning_rate: Annotated[
        float, typer.Option(min=0, help="transformer: step size.")
    ] = _DEFAULT.fine_tuning.learning_rate,
    max_tokens: Annotated[int, typer.Option(min=8, help="transformer: tokens read.")] = _DEFAULT.fine_tuning.max_tokens,
) -> None:
    """Train a model and put it to use. Without --method, the bundled knowledge of news is kept."""
    from model.corpora.download import download_pubmed
    from model.training import trainer

    if not (files or download or updates):
        raise NewsmeshError("Name the files to train on, or give --download to fetch NLM's baseline.")
    options = Options(
        fresh=fresh,
        major_only=major_only,
        leave_out=tuple(leave_out or ()),
        min_records=min_records,
        sample=sample,
        workers=workers,
        scheduler=scheduler,
        scratch=scratch,
        learner=learner,
        fine_tuning=FineTuning(encoder, epochs, learning_rate, max_tokens),
    )
    method = method and method.lower()
    trainer.check_method(method)
    with _stages() as progress:
        fetched = download_pubmed(address, _home() / "baseline", updates, progress) if download or updates else []
        outcome = trainer.train([*fetched, *(files or ())], method, _home(), options, progress)
    for trained in outcome.parts:
        say(f"{trained.part}: {'added' if trained.added else 'trained on'} {trained.records:,} records")
    if outcome.unknown:
        say(
            f"{len(outcome.unknown):,} headings in the records, such as {min(outcome.unknown)}, are not in the MeSH "
            "in use and were left out. `newsmesh mesh update` may bring them."
        )
    use = "Try it with `newsmesh classify --method transformer`." if method == "transformer" else RETAG
    say(f"The new model is in use. {use} `newsmesh model back` undoes this.")


def evaluate(
    files: Annotated[list[Path], typer.Argument(help=FILES)],
    method: Annotated[str, typer.Option(help=f"{METHODS}.")] = "fusion",
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write an HTML report to this file.")] = None,
    hold_out_latest_year: Annotated[
        bool, typer.Option("--hold-out-latest-year", help="Train a passing model on the other years, and test on it.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    scratch: Scratch = None,
    sample: Sample = _DEFAULT.sample,
    encoder: Encoder = _DEFAULT.fine_tuning.encoder,
    format: FormatOption = Format.table,
) -> None:
    """Score a method against labelled texts."""
    from model.corpora.files import read_records
    from model.evaluation.analysis import analyse, tag_records
    from model.evaluation.report import render_report
    from model.evaluation.scores import score
    from model.mesh.vocabulary import load_vocabulary
    from model.tagger import load_tagger, model_version

    home, method = _home(), method.lower()
    vocabulary = load_vocabulary(home)
    facts: dict[str, object] = {"Model": model_version(method, home)}
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise NewsmeshError(f"The report is HTML, so its name must end in .html, and {report.name} does not.")
    with ExitStack() as stack:
        progress = stack.enter_context(_stages())
        if hold_out_latest_year:
            from model.evaluation.holdout import trained_without_latest_year

            tuning = FineTuning(encoder)
            options = Options(sample=sample, workers=workers, scheduler=scheduler, scratch=scratch, fine_tuning=tuning)
            home, outcome = stack.enter_context(trained_without_latest_year(files, method, home, options, progress))
            records = outcome.held_out
            facts = {"Trained on": f"{outcome.parts[0].records:,} earlier records", "Year": records[0].year}
        elif not (records := read_records(files, vocabulary)):
            raise NewsmeshError("The files hold no record with headings.")
        tagger = load_tagger(method, home)
        taggings = list(tag_records(tagger, records, progress=progress))
        scores = {name: round(value, 3) for name, value in score(records, taggings, vocabulary).items()}
        facts["Texts"] = f"{len(records):,}"
        if report:
            analysis = analyse(tagger, records, taggings, vocabulary, progress) if "exact" in scores else None
            title = f"{method} on {', '.join(file.name for file in files[:3])}{' and others' * (len(files) > 3)}"
            _write_report(report, render_report(title, facts, scores, analysis, vocabulary))
            facts["Report"] = report
    say("\n".join(f"{name}: {value}" for name, value in facts.items()))
    print_records([scores], format, list(scores))


@mesh_app.command("update")
def update_mesh(
    source: Annotated[
        str | None, typer.Argument(help="NLM's descriptor XML, or its address; by default, fetched.")
    ] = None,
    year: Annotated[int | None, typer.Option(min=2000, max=2099, help="By default, the name's or this one.")] = None,
    address: Annotated[str, typer.Option(help="Where to fetch it from.", envvar="NEWSMESH_MESH_URL")] = MESH_ADDRESS,
) -> None:
    """Load a newer year of MeSH, with its scope notes. Stored headings and saved queries keep working."""
    from model.mesh.update import update_vocabulary

    source = source or f"{address.rstrip('/')}/desc{year or datetime.now(UTC).year}.gz"
    say(f"Reading {source}")
    changes = update_vocabulary(_home(), source, year)
    say(
        f"MeSH {changes.year} is in use, with {changes.headings:,} headings: {changes.added:,} new, "
        f"{changes.renamed:,} renamed and {changes.moved:,} moved. {changes.retired:,} that the file lacks are kept."
    )
    say(RETAG)


@model_app.command("list")
def list_models(format: FormatOption = Format.table) -> None:
    """List the models, oldest first. Each takes the parts that it lacks from the bundled one."""
    store = _store()
    active = store.name()
    models = {name: store.parts(name) for name in store.names()}
    rows = ({"name": name, "in_use": name == active, "parts": parts} for name, parts in models.items())
    print_records(rows, format, ["name", "in_use", "parts"])


@model_app.command("back")
def go_back() -> None:
    """Go back to the model that was in use before this one."""
    store = _store()
    given_up = store.go_back()
    say(f"The model {store.name()} is in use. {RETAG}")
    say(f"`newsmesh model use {given_up}` undoes this.")


@model_app.command("use")
def use_model(name: Annotated[str, typer.Argument(help="As `newsmesh model list` shows it.")]) -> None:
    """Put any listed model to use."""
    _store().activate(name)
    say(f"The model {name} is in use. {RETAG}")


def _write_report(path: Path, html: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise NewsmeshError(f"The report cannot be written to {path}: {error.strerror}.") from error


def _home() -> Path:
    from pipeline.settings import load_settings

    return load_settings().home


def _store() -> "ModelStore":
    from model.store import ModelStore

    return ModelStore(_home())


@contextmanager
def _stages() -> Iterator[Progress]:
    """One progress bar after another, for work that passes through named stages."""
    with ExitStack() as shown:
        bars: dict[str, Callable[[int, int | None], None]] = {}

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage not in bars:
                shown.close()
                bars.clear()
                bars[stage] = shown.enter_context(progress_bar(stage))
            bars[stage](done, total)

        yield progress
