"""Tests of the text and the page that `steps` renders."""

import json
import re
from pathlib import Path

import numpy as np
import pytest


def run_and_unwrap(run_cli, *arguments):
    return " ".join(run_cli(*arguments).out.split())


def read_page_data():
    return json.loads(re.search('id="data">(.*?)</script>', Path("out/steps.html").read_text("utf-8"))[1])


def test_steps_reports_local_minimum(run_cli):
    Path("corners.csv").write_text("x,y\n0,0\n0,1\n10,0\n10,1\n")
    outcomes = {
        run_and_unwrap(run_cli, "steps", "corners.csv", "-k", 2, "--seed", seed).split("error is ")[1]
        for seed in range(9)
    }
    assert outcomes == {
        "1, the same as the default search finds.",
        "100, 9900.00% above the default search's 1.",
    }


@pytest.mark.parametrize(
    ("options", "expected_pattern"),
    [
        ([], "Converged after"),
        (["--max-iterations", 1], "Stopped at the limit of 1 iteration"),
        (
            ["--tolerance", 100],
            r"The tolerance stopped the run after 1 iteration: .* by [\d.]+, and the tolerance is 100",
        ),
    ],
)
def test_steps_reports_stop_reason(run_cli, options, expected_pattern):
    assert re.search(expected_pattern, run_and_unwrap(run_cli, "steps", *options))


@pytest.mark.parametrize("seed", range(6))
def test_frames_match_recomputed_sse_and_sse_never_increases(run_cli, seed):
    points = 1000 + np.random.default_rng(0).normal(size=(30, 2)) + 40 * np.eye(3, 2).repeat(10, axis=0)
    np.savetxt("p.csv", points, delimiter=",")
    text = run_and_unwrap(run_cli, "steps", "p.csv", "-k", 7, "--init", "bounding-box", "--seed", seed, "--out", "out")
    assert np.allclose(read_page_data()["points"], points)
    state, errors = {}, []
    for frame in read_page_data()["frames"][:-1]:
        state |= frame
        if "error" in frame:
            squared_distances = ((points[:, None] - state["centroids"]) ** 2).sum(axis=2)
            errors.append(squared_distances[np.arange(30), state["labels"]].sum())
            assert frame["error"] == pytest.approx(errors[-1])
        if "assign:" in frame["text"]:
            assert frame["labels"] == squared_distances.argmin(axis=1).tolist()
            assert frame.get("empty", []) == sorted(set(range(7)) - set(frame["labels"]))
    assert "empty, as no point was assigned" in text and (np.diff(errors) <= 1e-9).all()


def test_steps_and_choose_k_list_and_select_columns(run_cli):
    rows = [f"{n + 1},P{n},{n % 2 * 50 + n / 10},{n % 3}.5,{n % 5}.5" for n in range(12)]
    Path("p.csv").write_text("\n".join(["Id,name,height,weight,age", *rows]))
    for command in ("steps", "choose-k"):
        assert re.search(
            r"Columns used: height, weight, age\. Left out: Id \(.*name \(text",
            run_and_unwrap(run_cli, command, "p.csv"),
        )
    run_cli("steps", "p.csv", "--columns", "age,height", "--out", "out")
    assert sorted(read_page_data()["axes"]) == ["age", "height"] and read_page_data()["names"][0] == "P0"
    assert run_cli.json("choose-k", "p.csv")["suggested"] == 2
    assert "Only k = 2 was scored" in run_and_unwrap(run_cli, "choose-k", "p.csv", "--min", 2, "--max", 2)
    assert "edge of the range; try a higher --max" in run_and_unwrap(
        run_cli, "choose-k", "p.csv", "--min", 1, "--max", 2
    )


def test_page_has_artist_names_and_component_labels(run_cli):
    run_cli("steps", "sample", "--distance", "pearson", "--out", "out")
    assert "Björk" in read_page_data()["names"] and "pearson distance" in read_page_data()["subtitle"]
    assert re.fullmatch(r"Component 1, \d+% of the variance; .*rock.*", read_page_data()["axes"][0])


def test_axis_labels_give_explained_variance(run_cli):
    np.savetxt("p.csv", np.concatenate([np.diag([4.0, 2.0, 0.5]), -np.diag([4.0, 2.0, 0.5])]), delimiter=",")
    run_cli("steps", "p.csv", "--out", "out")
    assert [re.search(r"\d+%", axis)[0] for axis in read_page_data()["axes"]] == ["79%", "20%"]


def test_fetched_artist_file_is_not_read_as_numeric_table(run_cli, server):
    Path("m.csv").write_text("Wer,Wie oft,Jahr\n" + "".join(f"Act {n},{n + 1},{2000 + n}\n" for n in range(9)))
    run_cli("fetch", "m.csv", "--columns", "artist=Wer,plays=Wie oft")
    assert "genres weighting" in run_and_unwrap(run_cli, "choose-k", "m.csv")
