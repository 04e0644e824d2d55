"""Settings, operations and errors, and the samples in the manual."""

import subprocess
import sys
from collections.abc import Callable
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from samples import samples, with_model

import workbench as wb
from workbench import errors
from workbench.testing import ScriptedModel

ROOT = Path(__file__).parents[2]


def test_conversations_in_a_home_folder_outlast_their_workbench(tmp_path: Path) -> None:
    wb.Workbench(ScriptedModel("你好"), home=tmp_path).conversation("c").run("Hi")
    workbench = wb.Workbench(ScriptedModel(), home=tmp_path)
    assert [(info.id, info.status) for info in workbench.conversations()] == [("c", "completed")]
    assert workbench.conversations(wb.Page(offset=1)) == []
    assert workbench.messages("c")[-1].parts == [wb.TextPart("你好")]
    workbench.delete_conversation("c")
    with pytest.raises(errors.NotFoundError):
        workbench.entries("c")


def test_what_comes_from_rust_has_the_types_that_its_hints_name(server):
    def stock(sku: str):
        return 12

    workbench = wb.Workbench(wb.ModelConfig("m", base_url=server.url), tools=[stock])
    events = list(workbench.conversation("c").stream("Go", limits=wb.Limits(steps=9)))
    for kind, values in ((wb.Event, events), (wb.Entry, workbench.entries("c"))):
        assert len(values) > 4 and wb.from_json(list[kind], wb.to_json(values)) == values


def test_a_batch_of_events_joins_those_that_another_reader_left():
    run = wb.Workbench(ScriptedModel("ok")).stream("Go")
    for text in "ab":
        run._receive(f'[{{"type": "text", "text": "{text}"}}]')
    assert [next(run), next(run)] == [wb.TextEvent("a"), wb.TextEvent("b")]


def test_a_loaded_config_keeps_its_key(tmp_path: Path, server: ThreadingHTTPServer) -> None:
    def stock(sku: str):
        return 12

    config = f"models:\n- name: m\n  base_url: {server.url}\n  api_key: sk-test\n"
    (tmp_path / "config.yaml").write_text(config)
    assert wb.Workbench.load(tmp_path, tools=[stock]).run("Go").text == "12 are left."
    assert set(server.keys) == {"Bearer sk-test"}


def test_a_request_may_hold_pictures() -> None:
    model, image = ScriptedModel("A dot."), wb.read_image(b"GIF89a\x01\x00\x01\x00")
    wb.Workbench(model).run(["What is this?", image])
    assert wb.ImagePart(image) in model.requests[0].messages[0].parts


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda m: wb.Workbench(m, permision="ask"), TypeError, "permision"),
        (lambda m: wb.Workbench(m, permission="all"), errors.InvalidInputError, "permission.*all"),
        (lambda m: wb.Workbench(m, store={}), TypeError, "workbench.Store"),
        (lambda m: wb.Workbench(7), TypeError, "ModelProvider"),
        (lambda m: wb.Workbench(m).run(" "), errors.InvalidInputError, "empty"),
        (lambda m: wb.Workbench(m).run(None), TypeError, "a request is text"),
        (lambda m: wb.Workbench(m).run("Go", modle="x"), errors.InvalidInputError, "modle"),
        (lambda m: wb.Workbench(m).conversations(wb.Page(-1)), errors.InvalidInputError, "offset"),
        (lambda m: wb.Workbench(m).conversation("c").resume(), errors.NotFoundError, '"c"'),
        (lambda m: wb.read_image("missing.png"), errors.IoError, "missing.png"),
    ],
)
def test_a_mistake_raises_an_error_that_names_it(
    mistake: Callable[[ScriptedModel], object], error: type[Exception], words: str
) -> None:
    with pytest.raises(error, match=words):
        mistake(ScriptedModel())


def test_the_quick_start_runs_against_a_server(server: ThreadingHTTPServer) -> None:
    command = [sys.executable, ROOT / "examples/python/quickstart.py", "stand-in", server.url]
    assert subprocess.check_output(command, text=True, timeout=100) == "12 are left.\n"


# The server's suite runs the two that need `wb`.
PAGES = {sample.page for sample in samples("python")} - {"server.md", "skills-writing.md"}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_samples_in_the_manual_run(page: str, server: ThreadingHTTPServer) -> None:
    names = {"stand_in": wb.ModelConfig("stand-in", base_url=server.url), "__name__": __name__}
    for sample in samples("python"):
        if sample.page == page:
            exec(compile(with_model(sample.code, "stand_in"), page, "exec"), names)
