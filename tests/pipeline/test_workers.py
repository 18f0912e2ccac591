import os
import signal
import subprocess
import sys
import time
import types
from concurrent.futures import CancelledError

import pytest

from model.classifiers.base import Text
from model.errors import NewsmeshError
from model.mesh.vocabulary import CHECK_TAGS
from model.tagger import load_tagger
from pipeline.intake.records import UNTAGGED
from pipeline.settings import Settings
from pipeline.workers import WorkerError, Workers, tag_here

MEASLES = Text("Measles outbreak grows", "Doctors urged parents to have children vaccinated against measles. " * 3)


@pytest.fixture
def workers(tmp_path):
    with Workers(Settings(home=tmp_path, workers=2)) as started:
        yield started


def has_gone(pid):
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
        if not state or state.startswith("Z"):
            return True
        time.sleep(0.05)
    return False


def test_a_hang_a_crash_or_an_error_costs_only_its_own_task(workers):
    hang, crash = workers.submit(time.sleep, 100, seconds=0.3), workers.submit(os._exit, 1)
    error, others = workers.submit(int, "x"), [workers.submit(abs, -number, seconds=5) for number in range(6)]
    assert [task.result() for task in others] == list(range(6))
    assert isinstance(error.exception(), ValueError)
    for task, message in ((hang, "not finished after 0.3"), (crash, "crashed")):
        with pytest.raises(WorkerError, match=message):
            task.result()


def test_a_dead_worker_is_replaced_after_streamlit_has_replaced_main(workers, tmp_path, monkeypatch):
    first = workers.submit(os.getpid).result()
    page = types.ModuleType("__main__")
    page.__file__ = str(tmp_path / "page.py")
    (tmp_path / "page.py").write_text("raise SystemExit(1)")
    monkeypatch.setitem(sys.modules, "__main__", page)
    os.kill(first, signal.SIGKILL)
    assert has_gone(first)
    assert workers.submit(os.getpid).result() != first


def test_workers_yield_to_the_pages_and_exit_when_idle(tmp_path):
    with Workers(Settings(home=tmp_path, workers=1), idle_seconds=0.5) as workers:
        assert workers.submit(os.nice, 0).result() == min(19, os.nice(0) + 5)
        assert workers.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "1"
        assert has_gone(workers.submit(os.getpid).result())
        assert workers.submit(abs, -1).result() == 1


def test_a_worker_that_holds_a_large_model_is_kept(workers):
    first = workers.submit(os.getpid).result()
    workers.submit(exec, "import sys, time; sys.model = b'x' * 350_000_000; time.sleep(1.1)").result()
    assert workers.submit(os.getpid).result() == first


def test_closing_does_not_wait_for_tasks(workers):
    workers.submit(os.getpid).result()
    tasks = [workers.submit(time.sleep, 100) for _ in range(4)]
    time.sleep(0.1)
    workers.close()
    for task in tasks:
        with pytest.raises(CancelledError):
            task.result(10)


def test_workers_do_not_outlive_a_killed_parent():
    script = (
        "import os; from pipeline.settings import Settings; from pipeline.workers import Workers;"
        "w = Workers(Settings()); print(w.submit(os.getpid).result(), flush=True); os.kill(os.getpid(), 9)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert has_gone(int(parent.stdout.readline()))


def test_a_text_that_breaks_the_tagger_costs_only_itself(workers):
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    tagged = workers.tag([MEASLES, Text("Fatal", Fatal()), MEASLES])
    assert tagged[1] == UNTAGGED and tagged[0] == tagged[2]
    assert tagged[0].model == workers.model_version()
    assert "D008457" in [heading.ui for heading in tagged[0].tagging.headings]


def test_a_model_that_cannot_be_loaded_is_an_error_and_not_a_batch_without_tags(tmp_path):
    with Workers(Settings(home=tmp_path, method="tea leaves")) as workers, pytest.raises(NewsmeshError, match="tea"):
        workers.tag([MEASLES])


def test_articles_never_get_check_tags(tmp_path):
    texts = [Text("Diabetes in women", "Patients with diabetes were treated in hospital, and their risk fell.")]
    assigned = {heading.ui for heading in load_tagger("siblings", tmp_path).classify(texts)[0].headings}
    assert assigned & CHECK_TAGS
    assert {
        heading.ui for heading in tag_here("siblings", tmp_path, texts)[0].tagging.headings
    } == assigned - CHECK_TAGS
