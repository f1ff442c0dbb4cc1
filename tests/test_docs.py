"""The examples in the manual run, page by page and in order. Only their time limits are shortened."""

import re
import shlex
import shutil

import pytest
import typer
from tables import ROOT

from fitwright.cli.commands import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name)
def test_examples_run(page, command, compiled):
    shutil.copytree(ROOT / "examples", "examples")
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            exec(re.sub(r"seconds=\d+", "seconds=1", code), {})
            continue
        for line in code.splitlines():
            _, _, *arguments = shlex.split(line)
            is_timed = arguments[0] in ("fit", "forecast", "cluster", "reduce", "select") or arguments[:2] in (
                ["store", "init"],
                ["store", "update"],
            )
            status, out, errors = command(*arguments, *["--seconds", 1] * is_timed)
            assert status == 0, errors
            assert out


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CONTRIBUTING.md"]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", text_of(page)):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_option_is_in_the_manual():
    manual = "".join(map(text_of, PAGES))
    verbs = typer.main.get_command(app).commands
    commands = [*verbs.values(), *verbs["store"].commands.values()]
    options = {name for each in commands for parameter in each.params for name in parameter.opts}
    assert not {name for name in options if name.startswith("--") and name not in manual}


def test_ci_runs_the_readme_test_command():
    (line,) = [line for line in text_of(ROOT / "README.md").splitlines() if line.endswith("pytest")]
    assert line in text_of(ROOT / ".ci" / "run")
