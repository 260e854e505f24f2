"""A child's ultrasound and a TextGrid, to a table for R, from the command line."""

import shutil

import polars as pl

import napari_vocaltract as vt


def test_the_whole_study(run, samples, tmp_path):
    shutil.copy(samples / "ultrasound/ask_tom.mp4", tmp_path)
    shutil.copy(samples / "ema/ask_tom.TextGrid", tmp_path)
    truth = vt.read_contours(samples / "truth/ultrasound.csv")
    vt.write_contours("keys.csv", truth.renumbered({f: f for f in (24, 60, 100, 132, 160)}))
    scale = ("--modality", "ultrasound", "--mm-per-pixel", 0.45, "--facing", "right")
    run("study", "add", "p", "ask_tom.mp4", "keys.csv", *scale, "--correction", 1, 0, 0)
    run("study", "track", "p", "--jobs", 1)
    run("study", "palate", "p", "ask_tom")
    chosen = ("--label", "t", "--label", "k")
    assert "Missing" in run("study", "table", "p", *chosen, "--midpoints", "-o", "tidy.csv").out
    run("study", "measure", "p", *chosen, "-o", "measures.csv", "--contacts", "contacts.TextGrid")
    run("study", "figure", "p", "means", *chosen, "-o", "means.svg")

    tidy = pl.read_csv("tidy.csv")
    assert tidy.group_by("token").agg(pl.col("frame").n_unique())["frame"].to_list() == [1] * 5
    gaps = (
        pl.read_csv("measures.csv").group_by("label").agg(pl.col("body_constriction_mm").median())
    )
    body = dict(gaps.iter_rows())
    assert body["k"] < 1 < body["t"]

    run("study", "offset", "p", "ask_tom", -50)
    run("study", "table", "p", *chosen, "--midpoints", "-o", "tidy.csv")
    assert pl.read_csv("tidy.csv")["frame"].to_list() == (tidy["frame"] + 3).to_list()
