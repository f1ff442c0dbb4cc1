"""Summarise the results of `race.py` as Markdown, and draw loss against time.

    python benchmarks/standings.py RESULTS [RESULTS ...] [--plot FILE.svg] [--by-table]

A table's reference is the lowest loss of any 60 s AutoGluon run in the files. A loss ratio is the geometric mean,
over the tables, of the loss divided by the reference. The other figures are medians over the tables.
"""

import argparse
from pathlib import Path

import polars as pl


def with_ratios(paths: list[Path]) -> pl.DataFrame:
    runs = pl.concat(
        [pl.read_ndjson(path).with_columns(file=pl.lit(path.stem)) for path in paths], how="diagonal_relaxed"
    )
    is_reference = pl.col("peer").str.starts_with("ag-") & (pl.col("budget_s") == 60)
    reference = pl.col("loss").filter(is_reference).min().over("table")
    return runs.with_columns(ratio=pl.col("loss") / reference).drop_nulls("ratio")


def standings(runs: pl.DataFrame) -> pl.DataFrame:
    return (
        runs.group_by("file", "peer", "budget_s")
        .agg(
            tables=pl.len(),
            loss_ratio=pl.col("ratio").log().mean().exp().round(3),
            ahead=(pl.col("ratio") < 1).sum(),
            worst=pl.col("ratio").max().round(3),
            fit_s=pl.col("fit_s").median().round(1),
            longest_s=pl.col("fit_s").max(),
            rows_per_s=pl.col("rows_per_s").median().round(),
            one_row_ms=pl.col("one_row_ms").median().round(2),
            slowest_row_ms=pl.col("one_row_ms").max().round(2),
            model_mb=pl.col("model_mb").median().round(1),
            peak_mb=pl.col("peak_mb").median().round(),
        )
        .sort("file", "peer", "budget_s")
    )


def draw(summary: pl.DataFrame, path: Path) -> None:
    from matplotlib import pyplot, ticker

    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    axes.axhline(1, color="0.6", linewidth=1, linestyle="--", label="reference")
    for ((peer,), runs), marker in zip(summary.group_by("peer", maintain_order=True), "os^Dv*P", strict=False):
        axes.plot(runs["fit_s"], runs["loss_ratio"], marker=marker, label=peer)
    axes.set(xscale="log", xlabel="Median time to fit, seconds", ylabel="Loss ratio (lower is better)")
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path, help="draws the runs of the first file")
    parser.add_argument("--by-table", action="store_true")
    options = parser.parse_args()

    runs = with_ratios(options.results)
    summary = standings(runs)
    look = {"tbl_formatting": "MARKDOWN", "tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=300, **look):
        print(summary)
        if options.by_table:
            first = runs.filter(file=options.results[0].stem)
            named = first.with_columns(
                pl.col("ratio").round(3), entrant=pl.format("{}@{}", "peer", pl.col("budget_s").cast(int))
            )
            print(named.pivot("entrant", index="table", values="ratio"))
    if options.plot:
        draw(summary.filter(file=options.results[0].stem), options.plot)


if __name__ == "__main__":
    main()
