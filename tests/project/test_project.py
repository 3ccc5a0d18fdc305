import datetime
import errno
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lsq_gui
from lsq_gui.analysis.comparison.pinned import Pinned
from lsq_gui.analysis.document import Document
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.cli import main
from lsq_gui.data import Table, read_pasted, read_table, reread
from lsq_gui.data.generated import Sandbox
from lsq_gui.project import archive
from lsq_gui.project.archive import load_project, save_project
from lsq_gui.project.snapshots import Snapshots
from lsq_gui.result import Result
from tests.support import MODELS, correlated, table

VERSION_1 = Path(__file__).with_name("version-1.lsq")
UNTIDY = "name;V;A\n" + "".join(
    "\n" if k == 4 else f"n{k};{'<0,5' if k == 2 else f'{k},{k % 7}'};{k * k % 11},25\n"
    for k in range(30)
)

names = st.sampled_from(["x", "<b>x</b>", "=1+1", 'a"b', "if", "^.*$", "*", "λ é", " "]) | st.text(
    min_size=1, max_size=4
)
CELLS = [
    (pl.Float64, st.floats()),
    (pl.Int64, st.integers(-(2**63), 2**63 - 1)),
    (pl.String, st.text(max_size=5)),
    (pl.Enum(["low", "high", "unused"]), st.sampled_from(["high", "low"])),
    (pl.Date, st.dates()),
    (pl.Datetime("us"), st.datetimes(datetime.datetime(1900, 1, 1))),
]


def several(items):
    return st.lists(items, max_size=3).map(tuple)


specs = st.builds(
    Spec().changed,
    l1_ratio=st.sampled_from([0.5, 0.1]),
    relaxed=st.booleans(),
    family=st.sampled_from([None, "normal", "binomial", "poisson", "robust"]),
    event=st.none() | names,
    pairs=st.none() | st.integers(0, 9),
    straight=several(names).map(lambda own: tuple(dict.fromkeys(own))),
    computed=several(st.tuples(names, st.text())),
    target=st.none() | names,
    features=st.none() | several(names),
    excluded=several(st.integers(0, 10**6)),
    bases=several(st.tuples(names, st.sampled_from(["poly:3", "spline:4"]))),
    model=st.sampled_from(MODELS),
    validation=st.sampled_from(["kfold", "loo", "column"]),
    lam=st.sampled_from(["cv", "1se"]) | st.floats(0, 1e300),
    sigma=st.none() | st.floats(1e-300, 1e300),
    seed=st.integers(0, 2**64),
    standardize=st.booleans(),
)


@st.composite
def documents(draw):
    rows, columns = draw(st.integers(1, 5)), []
    for name in draw(st.lists(names, min_size=1, max_size=4, unique=True)):
        dtype, cells = draw(st.sampled_from(CELLS))
        values = draw(st.lists(st.none() | cells, min_size=rows, max_size=rows))
        columns.append(pl.Series(values, dtype=dtype).alias(name))
    return Document(
        Table(pl.DataFrame(columns), draw(st.text())),
        draw(specs),
        draw(st.text()),
        draw(several(st.builds(Pinned, st.text(), specs))),
        draw(st.sampled_from([None, Sandbox(), Sandbox(seed=5)])),
        draw(st.text()),
    )


def contents(document):
    frame = document.table.frame
    settings = document.spec, document.note, document.pinned, document.sandbox, document.page
    return document.table.name, frame.schema, repr(frame.rows()), settings


def made_up(**settings):
    frame = pl.DataFrame(table(*correlated(40, 3)))
    return Document(Table(frame, "made up"), Spec().changed(**settings))


@pytest.fixture
def saved(tmp_path):
    save_project(made_up(model="ridge", lam=0.25, excluded=(3,)), path := tmp_path / "work.lsq")
    return path


def rewrite(path, change=None, **entries):
    with zipfile.ZipFile(path) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    plain = json.loads(found["project.json"])
    if change:
        change(plain)
    found["project.json"] = json.dumps(plain)
    found |= {name.replace("_", "."): content for name, content in entries.items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in found.items():
            archive.writestr(name, content)


@given(document=documents())
def test_any_project_comes_back_as_it_was(tmp_path_factory, document):
    path = tmp_path_factory.getbasetemp() / "random.lsq"
    save_project(document, path)
    assert contents(load_project(path)) == contents(document)


@pytest.mark.parametrize("model", MODELS)
def test_the_numbers_need_no_original_file_and_no_folder_is_named(tmp_path, model):
    (folder := tmp_path / "secret-client").mkdir()
    (file := folder / "untidy.csv").write_text(UNTIDY)
    before = Document(
        read_table(file), Spec().changed(model=model, basis="poly:2", excluded=(7,), seed=3)
    )
    save_project(before, path := tmp_path / "work.lsq")
    file.unlink()
    old, new = before.table, load_project(path).table
    assert lsq_gui.fit(path).to_dict() == Result(Pipeline().fit(old, before.spec)).to_dict()
    assert (new.reading, new.messages, new.row_names) == (old.reading, old.messages, old.row_names)
    assert [list(m.rows) for m in new.messages] == [list(m.rows) for m in old.messages]
    assert [new.row_number(p) for p in range(29)] == [old.row_number(p) for p in range(29)]
    assert new.path is None
    with zipfile.ZipFile(path) as archive:
        assert not any(b"secret-client" in archive.read(name) for name in archive.namelist())


def test_pasted_text_can_still_be_read_the_other_way(tmp_path):
    pasted = read_pasted("x\ty\n1,234\t2,500\n3,456\t4,100\n")
    save_project(Document(pasted, Spec()), path := tmp_path / "pasted.lsq")
    opened = load_project(path).table
    (other,) = opened.alternatives.values()
    assert {opened.frame["x"][0], reread(opened, other.options).frame["x"][0]} == {1.234, 1234}


def test_a_version_1_project_keeps_its_numbers():
    document, found = load_project(VERSION_1), lsq_gui.fit(VERSION_1).to_dict()
    assert (document.page, document.note) == ("Compare", "Made-up yields, kept as format 1.")
    assert [pin.name for pin in document.pinned] == ["Straight line"]
    assert document.table.row_number(39) == 41
    assert found["rows_used"] == 38
    numbers = [found["lambda"], found["intercept"], found["mse"], min(found["cv"]["error"])]
    assert numbers == pytest.approx(
        [0.0088012841883, -71.049933835, 0.11787141547, 0.1478565699], rel=1e-8
    )
    line = Pipeline().fit(document.table, document.pinned[0].spec)
    rows = document.table.frame.drop_nulls()
    assert line.coefficients == pytest.approx(np.polyfit(rows["dose"], rows["yield"], 1)[::-1])


@pytest.mark.parametrize("version", [1, 2])
def test_every_setting_of_an_earlier_format_is_kept(version, tmp_path):
    changes = {
        "model": "lasso",
        "relaxed": True,
        "l1_ratio": 0.2,
        "validation": "loo",
        "level": 0.9,
    }
    path = shutil.copy(VERSION_1.with_stem(f"version-{version}"), tmp_path / "old.lsq")
    rewrite(path, lambda plain: plain["work"]["spec"].update(changes))
    with zipfile.ZipFile(path) as archive:
        stored = json.loads(archive.read("project.json"))["work"]["spec"]
    spec = load_project(path).spec
    assert len(stored) > 30
    assert json.loads(json.dumps({keyword: spec.get(keyword) for keyword in stored})) == stored


def test_a_version_3_project_keeps_its_numbers():
    path = VERSION_1.with_stem("version-3")
    settings = {"model": "lasso", "grouped": True, "nonnegative": ["x1", "x3"], "folds": 4}
    found = lsq_gui.fit(lsq_gui.read(path), basis={"x2": "spline:3"}, **settings).to_dict()
    assert lsq_gui.fit(path).to_dict() == found


def test_options_override_the_stored_settings(saved):
    assert lsq_gui.fit(saved).to_dict()["lambda"] == 0.25
    found = lsq_gui.fit(saved, model="lasso").to_dict()
    assert (found["model"], found["lambda"], found["rows_used"]) == ("lasso", 0.25, 39)
    assert lsq_gui.read(saved).shape == (40, 4)


def test_a_stored_feature_can_become_the_target(tmp_path):
    save_project(made_up(target="y", features=("x1", "x2")), path := tmp_path / "no-suffix")
    assert lsq_gui.fit(path, target="x1").to_dict()["features"] == ["x2"]


def test_the_command_line_predicts_from_a_project(saved, tmp_path, capsys):
    lsq_gui.read(saved).head(3).write_csv(new := tmp_path / "new.csv")
    assert main(["fit", str(saved), "--predict", str(new)]) == 0
    printed = pl.read_csv(io.StringIO(capsys.readouterr().out))["prediction"]
    assert printed.to_list() == lsq_gui.fit(saved).predict(new)["prediction"].to_list()
    saved.write_bytes(saved.read_bytes()[:-40])
    assert main(["fit", str(saved)]) == 2
    assert "work.lsq is damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda p: p.update(version=4, unheard_of=1), "newer lsq-gui"),
        (lambda p: p.update(format="other"), "another program"),
        (lambda p: p.pop("work"), "work is missing"),
        (lambda p: p["work"]["spec"]["validation"].update(folds="10"), r"validation\.folds"),
        (lambda p: p["work"]["spec"]["validation"].update(seed=True), r"validation\.seed"),
        (lambda p: p["work"]["spec"].update(lam=float("nan")), r"work\.spec\.lam"),
        (lambda p: p["work"]["spec"]["model"].update(name="forest"), "model must be"),
        (lambda p: p["work"]["spec"]["model"].update(options=[["new", 1]]), "model.options"),
        (lambda p: p["work"]["spec"]["data"].update(excluded=[-1]), "negative position"),
        (lambda p: p["work"].update(sandbox={"rows": 10**9}), "rows"),
        (lambda p: p["table"].update(path="data.csv"), "table has the unknown setting path"),
        (lambda p: p["table"].update(row_names="absent"), "row names"),
        (lambda p: p["table"].update(rows=39), "not the table"),
        (lambda p: p["table"].update(rows=10**12), "of memory"),
        (lambda p: p["table"].update(messages=[{"code": "", "text": "", "rows": [40]}]), "lacks"),
    ],
)
def test_a_wrong_or_newer_file_is_refused_with_its_cause(saved, change, told):
    rewrite(saved, change)
    with pytest.raises(lsq_gui.InputError, match=told):
        load_project(saved)


@pytest.mark.parametrize("entries", [{"project_json": "[" * 100_000}, {"data_parquet": "PAR1"}])
def test_an_unreadable_entry_is_damage(saved, entries):
    rewrite(saved, **entries)
    with pytest.raises(lsq_gui.InputError, match="damaged"):
        load_project(saved)


def test_an_entry_is_measured_before_it_is_unpacked(saved, monkeypatch):
    monkeypatch.setattr(archive, "_MAX_CONTENTS_BYTES", 10_000)
    rewrite(saved, project_json=" " * 1_000_000)
    with pytest.raises(lsq_gui.InputError, match="would unpack to 1 MB"):
        load_project(saved)


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_a_spoilt_byte_never_gives_other_contents(tmp_path_factory, place, bit, cut):
    content = bytearray(VERSION_1.read_bytes())
    content[at := int(place * len(content))] ^= 1 << bit
    path = tmp_path_factory.getbasetemp() / "spoilt.lsq"
    path.write_bytes(content[:at] if cut else content)
    try:
        opened = load_project(path)
    except lsq_gui.InputError:
        return
    assert contents(opened) == contents(load_project(VERSION_1))
    assert opened.table.row_number(39) == 41


def test_a_full_disk_leaves_the_old_file(saved, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(lsq_gui.InputError, match="No space left"):
        save_project(made_up(), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


STALLED_SAVE = """
import dataclasses, sys, zipfile
from lsq_gui.project.archive import load_project, save_project

begin = zipfile.ZipFile.open
def stall(archive, entry, mode="r", *others):
    if mode == "w" and archive.namelist():
        archive.fp.flush()
        print("half written", flush=True)
        sys.stdin.read()
    return begin(archive, entry, mode, *others)
zipfile.ZipFile.open = stall
save_project(dataclasses.replace(load_project(sys.argv[1]), note="new"), sys.argv[1])
"""


def test_a_save_killed_in_mid_write_leaves_the_old_file(saved):
    before, pipe = saved.read_bytes(), subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", STALLED_SAVE, saved], stdin=pipe, stdout=pipe
    ) as p:
        assert p.stdout.readline().strip() == b"half written"
        p.kill()
    assert saved.read_bytes() == before


def test_snapshots_write_a_table_once_and_never_pair_it_with_older_settings(tmp_path):
    snapshots, first = Snapshots(tmp_path / "work"), made_up()
    snapshots.write(first, "first")
    snapshots.write(moved := replace(first, spec=Spec().changed(lam=0.5)), "first")
    assert [path.name for path in snapshots.folder.glob("*.lsq")] == ["1.lsq"]
    assert load_project(snapshots.folder / "1.lsq").spec == first.spec
    assert contents(snapshots.read()) == contents(moved)
    snapshots.write(second := made_up(model="lasso"), "second")
    assert contents(Snapshots(snapshots.folder).read()) == contents(second)


def test_units_are_saved_and_are_recovered_for_an_earlier_format(tmp_path):
    (source := tmp_path / "data.csv").write_text("mass,y\n1 kg,1\n2 kg,2\n4 kg,5\n")
    document = Document(read_table(source), Spec())
    save_project(document, path := tmp_path / "work.lsq")
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    contents = json.loads(entries["project.json"])
    assert contents["table"].pop("units") == {"mass": "kg"}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (
            entries | {"project.json": json.dumps(contents | {"version": 2})}
        ).items():
            archive.writestr(name, content)
    assert lsq_gui.fit(path).predict({"mass": ["3 lb", "3 kg"]})["prediction"].null_count() == 1
