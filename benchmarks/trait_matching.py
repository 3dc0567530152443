"""How often a trait's name is matched to the term that curators chose.

Usage: python benchmarks/trait_matching.py [NAMES_FROM_EACH_SOURCE]

Curators often chose a broad term for a narrow name, so a term above or below theirs cannot be told from a wrong one
here. "Same" counts only their term, under any of its ids, or one with the same name.
"""

import sys

import polars as pl
from harness import DATA

from l2g.knowledge.traits import match_trait


def judged(name: str, curated: list[str]) -> dict[str, bool | float | str | None]:
    found, wanted = match_trait(name), match_trait(" ".join(curated))
    return {
        "found": found and found.name,
        "wanted": wanted and wanted.name,
        "exact": bool(found and found.is_exact),
        "likeness": found.topics[0].likeness if found else 0.0,
        "same": bool(found and wanted and set(found.ids) & set(wanted.ids)),
    }


def results(count: int) -> pl.DataFrame:
    rows = pl.read_csv(DATA / "knowledge" / "trait_names_to_terms.tsv.gz", separator="\t", infer_schema=False)
    names = rows.drop_nulls().group_by("source", "name").agg("term_id").sort("source", "name")
    names = names.sample(fraction=1, shuffle=True, seed=0).group_by("source", maintain_order=True).head(count)
    verdicts = [judged(name, ids) for _, name, ids in names.rows()]
    return names.hstack(pl.DataFrame(verdicts, infer_schema_length=None))


def main(count: int) -> None:
    rows = results(count)
    known = pl.col("wanted").is_not_null()
    shares = {
        "names": pl.len(),
        "id known": known.mean(),
        "matched": pl.col("found").is_not_null().mean(),
        "exactly": pl.col("exact").mean(),
        "same, if exact": pl.col("same").filter(known, "exact").mean(),
        "same, if closest": pl.col("same").filter(known, ~pl.col("exact"), pl.col("found").is_not_null()).mean(),
    }
    both = pl.concat([rows, rows.with_columns(source=pl.lit("all"))])
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=2):
        print(both.group_by("source").agg(**shares).sort("names", "source"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else sys.maxsize)
