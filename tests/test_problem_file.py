import dataclasses
import inspect
import json
import re
import shutil

import numpy as np
import pytest
from tables import ROOT, SHARED

import fitwright
from fitwright.api.problem_file import TABLES, naming_keys, read_problem
from fitwright.api.starting_file import starting_text
from fitwright.api.statement import request_from
from fitwright.cleaning.plan import KEYWORDS
from fitwright.cli import cleaning
from fitwright.data.sources import ReadOptions, read_raw
from fitwright.errors import InputError
from fitwright.search.roster import check_request, known_learners
from fitwright.tasks.training_table import read_training_table

CREDIT = ROOT / "examples" / "credit.csv"
STATED = """
[given]
drop = "größe"
missing = [-999, "?"]
[find]
target = ["a", "b"]
[criterion]
name = "cost"
cost = { "bad:good" = "0.1 * amount", good = { bad = 1 } }
[validation]
method = "loo"
[cleaning]
valid.seen = { min = 2020-01-01 }
[search.settings.knn]
k = [3, 5]
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "problem.toml").write_bytes(text.encode(encoding))
        return tmp_path / "problem.toml"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_become_keywords(saved, encoding):
    keywords = read_problem(saved(STATED.replace("\n", "\r\n"), encoding))
    assert list(keywords) == ["drop", "missing", "target", "criterion", "cost", "validation", "valid", "settings"]
    assert keywords["drop"] == "größe"
    assert keywords["cost"] == {"bad:good": "0.1 * amount", "good": {"bad": 1}}


def test_every_keyword_that_states_a_problem_has_a_key():
    keywords = {*inspect.signature(fitwright.fit).parameters, *KEYWORDS}
    keywords |= {field.name for field in dataclasses.fields(ReadOptions)}
    about_the_call = {"data", "problem", "replay", "out", "report", "real_use", "quiet", "preparing"}
    about_the_call |= {"events", "lookup", "links"}
    keys = {{"name": "criterion", "method": "validation"}.get(key, key) for keys in TABLES.values() for key in keys}
    assert keys == keywords - about_the_call


def test_a_file_and_keywords_state_the_same(saved, tmp_path):
    shutil.copy(ROOT / "examples" / "last_month.csv", tmp_path)
    path = saved("""
        given.time = "residence_since"
        find = { target = "class", monotone = { age = "either" } }
        validation = { method = "forward", test = "last_month.csv" }
        search = { learners = ["linear"], trials = 1, seconds = 600 }
    """)
    stated = {"time": "residence_since", "monotone": "age=either", "learners": "linear", "trials": 1, "seconds": 600}
    for sealing, given in (({"test": tmp_path / "last_month.csv"}, {}), ({"holdout": 0.3}, {"holdout": 0.3})):
        from_file = fitwright.fit(CREDIT, problem=path, quiet=True, **given)
        assert from_file.score == fitwright.fit(CREDIT, "class", quiet=True, **stated, **sealing).score


def test_every_key_is_in_the_manual():
    manual = (ROOT / "docs" / "problem-file.md").read_text(encoding="utf-8")
    assert not [key for keys in TABLES.values() for key in keys if f"`{key}`" not in manual]
    assert (ROOT / "examples" / "credit.toml").read_text(encoding="utf-8").partition("\n\n")[2] in manual


def test_every_cleaning_keyword_is_a_flag_in_the_manual():
    assert set(inspect.signature(cleaning.options).parameters) == set(KEYWORDS)
    manual = (ROOT / "docs" / "cleaning.md").read_text(encoding="utf-8")
    assert not [keyword for keyword in KEYWORDS if f"| `--{keyword.replace('_', '-')} " not in manual]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[given]\ntargt = 'y'", '[given] has no key "targt". Did you mean target, in [find]?'),
        ("[given]\nseconds = 5", "It belongs in [search]."),
        ("[find]\ncriterion = 'r2'", "Did you mean name, in [criterion]?"),
        ("[cleaning]\nmax-row-gaps = 0.5", "Did you mean max_row_gaps, in [cleaning]?"),
        ("[find]\nzzz = 1", "Its keys are target, task"),
        ("target = 'y'", "It belongs in [find]."),
        ("criterion = 'r2'", "Did you mean name, in [criterion]?"),
        ("[critrion]", "Did you mean [criterion]?"),
        ("[cost]\na = 1", "Did you mean [criterion.cost]?"),
        ("[[find]]\ntarget = 'y'", "Write [find]."),
        ("[search]\nseconds = '5'", '[search] seconds cannot be "5". Give a number'),
        ("[search]\nseed = true", "[search] seed cannot be true"),
        ("[find]\nmonotone = { a = 'upward' }", "[find] monotone cannot be"),
        ("[criterion]\nloss = [[1, 2, 3]]", "[criterion] loss cannot be"),
        ("[validation]\nmethod = 'cv'", '"kfold"'),
        ("[cleaning]\nvalid = { age = '9..1' }", "[cleaning] valid gives"),
        ("[cleaning]\nderive = { x = 'a +' }", "[cleaning] derive cannot compute"),
        ("[find]\n\ntarget = price", "on line 3 (target = price)"),
        ("[find]\ntarget = “price”", "straight quotes"),
        ("[find]\ntarget\u00a0= 'y'", "special space"),
        ('[validation]\ntest = "C:\\data"', "single quotes"),
        ("```toml\n[find]\n```", "backticks"),
        ("[search]\nsimple = True", "small letters"),
        ("[validation]\nholdout = 0,2", "decimal point"),
        ("[cleaning]\nvalid.größe = '1..'", "accents in quotes"),
        ("[cleaning]\nvalid.unit price = '1..'", "accents in quotes"),
        ("[find]\ntask = 'a'\ntask = 'b'\n", "once"),
        ("[given]\ndrop = ['a',", "on line 2"),
        pytest.param("a = " + "[" * 5000, "too deeply", id="deep"),
        pytest.param("[search]\nseed = " + "9" * 5000, "not valid TOML", id="long"),
    ],
)
def test_a_mistake_names_its_place(saved, text, told):
    with pytest.raises(InputError, match=f"^problem.toml.*{re.escape(told)}"):
        read_problem(saved(text))


def test_other_files_are_refused(tmp_path, saved):
    with pytest.raises(InputError, match="not text in UTF-8"):
        read_problem(saved(STATED, "cp1252"))
    with pytest.raises(InputError, match="fitwright init"):
        read_problem(tmp_path / "absent.toml")
    for path in (CREDIT, ROOT / "tests" / "fixtures" / "format_1_binary.fw"):
        with pytest.raises(InputError, match=r"not valid TOML|not text"):
            read_problem(path)


def test_later_errors_name_the_keys_that_came_from_the_file(saved):
    path = saved(STATED)
    told = naming_keys("--criterion clashes with --over and --kind.", ["criterion", "kinds"], path)
    assert told == "problem.toml: [criterion] name clashes with --over and [given] kinds."
    absent = 'The data has no column "größe".'
    assert naming_keys(absent, ["drop"], path) == f"{absent} See [given] drop in problem.toml."
    assert naming_keys(absent, ["target"], path) == absent


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "with [find] target"),
        ("find.target = 'class'\ncleaning.scale = { agee = 'mean' }", '[cleaning] scale names "agee"'),
        ("find.target = 'class'\nsearch.settings.knn.kk = 3", "[search] settings"),
        ("find.target = 'class'\nvalidation.method = 'forward'", "[validation] method forward needs"),
    ],
)
def test_the_command_names_the_key_at_fault(command, saved, text, told):
    status, out, errors = command("fit", CREDIT, "--problem", saved(text))
    assert (status, out) == (2, "")
    assert told in errors


def accepted(data, keywords):
    """All that `fit` checks before it trains."""
    request = request_from(keywords, data, None)
    check_request(request.budget, known_learners((), (*request.budget.learners, *request.budget.settings)))
    return read_training_table(data, request.problem, 0)


def awkward_table():
    random = np.random.default_rng(0)
    return {
        'a"\n[search]\nseed = 1\x7f': random.normal(size=200),
        "unit price": random.integers(1, 9, 200),
        "land.code": random.choice(["US", "U.S.", 'a\\"b = c, d'], 200),
        "day": np.datetime64("2020-01-01") + np.arange(200),
        "new_1": np.arange(200),
        "größe\u2028": random.choice(["x:\ny = 1", "'''", "#"], 200),
    }


@pytest.mark.parametrize(("data", "target"), [(CREDIT, None), (CREDIT, "Age"), (awkward_table(), None)])
def test_every_example_of_a_starting_file_is_valid(saved, data, target):
    options = ReadOptions(missing=("-999",))
    text = starting_text(data, target, options)
    stated = read_problem(saved(text))
    assert list(stated) == ["missing", "target"]
    raw = read_raw(data)
    assert stated["target"] == (raw.find(target) if target else raw.names[-1])
    examples = re.findall(r"^# .*", text, re.MULTILINE)
    assert len(examples) > 20
    for example in examples:
        keywords = read_problem(saved(text.replace(example, example[2:])))
        assert len(keywords) == 3
        if keywords.keys().isdisjoint(["under", "over"]):  # they are uncommented together
            assert accepted(data, keywords).table.rows == raw.rows


@pytest.mark.skipif(not (SHARED / "awkward").exists(), reason="needs the shared tables")
def test_init_states_the_problem_of_every_awkward_table(tmp_path):
    for folder in filter(lambda path: path.is_dir(), (SHARED / "awkward").iterdir()):
        case, data = json.loads((folder / "case.json").read_text(encoding="utf-8")), next(folder.glob("train.*"))
        if case["expect"].get("at") != "fit":
            fitwright.init(data, case["target"], tmp_path / folder.name)
            assert accepted(data, read_problem(tmp_path / folder.name)).meaning.target.name == case["target"]


def test_a_starting_file_offers_likely_merges():
    assert re.search(r'^# merge\."land\.code" = .*U\.S\.', starting_text(awkward_table(), None, ReadOptions()), re.M)
