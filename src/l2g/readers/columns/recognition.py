"""Statistics, PIPs and labels under titles that a layout does not know.

A column is taken when its title says what it holds, its values fit, and no other has as good a claim.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.columns.titles import meaning
from l2g.readers.pvalues import neglogp_from_z, z_from_neglogp

STATISTICS = ("p", "neglogp", "beta", "ratio", "se", "z", "freq")
LABELS = ("study", "trait", "locus", "cs")
_POOLED = ("meta", "combined", "overall", "pooled", "all", "joint")
"""Words that mark a whole study's result among those of its cohorts."""
_OF_AN_EFFECT = {"beta", "effect", "size", "est", "estimate", "slope", "log", "or"}
_OF_A_SET = {"id", "index", "number", "no", "cs", "95"}
_ALIASES = ("variant", "rsid")
_SAMPLED = 50_000


class UnclearColumnsError(InputError):
    """Several columns could each be the one that is meant."""


def with_recognised(table: Table, roles: Sequence[str] = STATISTICS) -> Table:
    """The table with those of `roles` that its layout missed, which the run is told. Refused if it is unclear."""
    return adopt(table, recognise(table, roles))


def recognise_if_clear(table: Table) -> dict[str, str]:
    """STATISTICS for a table that does not need them."""
    try:
        return recognise(table, STATISTICS)
    except UnclearColumnsError:
        return {}


def recognise(table: Table, roles: Sequence[str]) -> dict[str, str]:
    """Our name: their normalised name, for the `roles` (STATISTICS, LABELS or pip) that the table lacks."""
    missing = [role for role in roles if role not in table.columns]
    for either in ({"p", "neglogp"}, {"beta", "ratio"}):
        missing = [role for role in missing if not (role in either and either & table.columns.keys())]
    offers = {name: role for role in missing for name in titled(table, role)}
    found = {role: names[0] for role in missing if role in LABELS and (names := _names_first(titled(table, role)))}
    if not (numeric := [name for name, role in offers.items() if role not in LABELS]):
        return found
    known = [table.columns[role] for role in STATISTICS if role in table.columns]
    values = sample_numbers(table, [*numeric, *known])
    offers = {name: offers[name] for name in numeric if _fits(offers[name], values[name])}
    if pip := _choose(table, [name for name, role in offers.items() if role == "pip"], "pip", "the PIP"):
        found["pip"] = pip
    return found | _statistics(table, offers, values)


def with_own_sets(table: Table) -> Table:
    """Where several methods each have a column of sets, as SUSIE.CS and FINEMAP.CS, the one that goes with the PIP."""
    sets = table.columns.get("cs")
    method = _qualifier(table, table.columns["pip"]) - _OF_A_SET
    if not sets or not method or _qualifier(table, sets) - _OF_A_SET in (method, frozenset()):
        return table
    table = replace(table, columns={role: name for role, name in table.columns.items() if role != "cs"})
    own = [name for name in titled(table, "cs") if _qualifier(table, name) - _OF_A_SET == method]
    return adopt(table, {"cs": own[0]} if own else {})


def titled(table: Table, role: str) -> list[str]:
    """The columns not yet in use whose titles give them this role."""
    used = {name for ours, name in table.columns.items() if ours not in _ALIASES}
    pairs = zip(table.header, map(meaning, table.titles), strict=True)
    return [name for name, said in pairs if said and said.role == role and name not in used and is_single(table, name)]


def is_single(table: Table, name: str) -> bool:
    return table.header.count(name) == 1


def title_of(table: Table, name: str) -> str:
    return table.titles[table.header.index(name)].strip()


def adopt(table: Table, found: dict[str, str]) -> Table:
    """The table with more columns, which the run is told."""
    if found:
        taken = ", ".join(f"{role}={title_of(table, name)}" for role, name in found.items())
        table.ledger.note(f"{table.name}: took the columns {taken}. For others, use --column.")
    return replace(table, columns=table.columns | found)


def sample(table: Table, columns: dict[str, str]) -> pl.DataFrame:
    """Some columns of the first rows, without those whose title is repeated. The rows are the same for any choice."""
    single = {ours: theirs for ours, theirs in columns.items() if is_single(table, theirs)}
    # Rows that are empty in all the columns read are left out, so a placing column is read in any case.
    placing = [table.columns[role] for role in ("pos", "variant", "rsid") if role in table.columns]
    anchors = {f"anchor_{name}": name for name in placing if is_single(table, name)}
    rows = table.peek(anchors | single) if anchors | single else None
    if rows is None:
        return pl.DataFrame(schema={"line": pl.Int64})
    if anchors:
        rows = rows.filter(pl.any_horizontal(pl.col(*anchors).is_not_null()))
    return rows.drop(anchors).head(_SAMPLED)


def sample_numbers(table: Table, names: Sequence[str]) -> dict[str, pl.Series]:
    """The first values of some columns, null where they are not numbers."""
    keys = {f"column{number}": name for number, name in enumerate(dict.fromkeys(names))}
    rows = sample(table, keys)
    rows = rows.drop(key for key, dtype in rows.schema.items() if dtype.is_nested())
    return {name: fields.number(table, rows, key, strict=False) for key, name in keys.items()}


def _fits(role: str, values: pl.Series) -> bool:
    known = values.drop_nulls()
    if known.is_empty():
        return False
    if role in ("pip", "freq"):
        # A percentage is taken too, and then refused with its remedy.
        return bool(known.is_between(0, 100 if role == "pip" else 1).all())
    if role in ("p", "se", "ratio"):
        return 2 * int((known >= 0).sum()) > len(known)
    return True


def _statistics(table: Table, offers: dict[str, str], values: dict[str, pl.Series]) -> dict[str, str]:
    """One test's columns. The p-value is chosen first, and the rest must be of the same cohort."""

    def offered(*roles: str) -> list[str]:
        return [name for name, role in offers.items() if role in roles]

    found = {}
    # -log10 p comes first since it cannot underflow, and stands for a p of the same test.
    tests = {_qualifier(table, name): name for name in offered("p") + offered("neglogp")}
    if test := _choose(table, list(tests.values()), "p", "the p-value"):
        found[offers[test]] = test
    test = test or table.columns.get("neglogp") or table.columns.get("p")
    effect = table.columns.get("beta") or table.columns.get("ratio")
    if not effect and (effect := _companion(table, offered("beta") or offered("ratio"), test, "beta")):
        found[offers[effect]] = effect
    if effect and (
        se := _companion(table, offered("se"), effect, "se") or _companion(table, offered("se"), test, "se")
    ):
        found["se"] = se
    for role in ("z", "freq"):
        if name := _companion(table, offered(role), test or effect, role):
            found[role] = name
    if "neglogp" in found and _is_natural_log(table.columns | found, values):
        del found["neglogp"]
    return _without_contradictions(found, table.columns | found, values)


def _companion(table: Table, names: list[str], leader: str | None, role: str) -> str | None:
    """The column that is qualified as the `leader` is, or else one that is not qualified at all."""
    if leader is None:
        return None if role in ("freq", "se") else _choose(table, names, role, "the effect")
    for qualifier in (_qualifier(table, leader), frozenset()):
        if len(same := [name for name in names if _qualifier(table, name) == qualifier]) == 1:
            return same[0]
    return None


def _choose(table: Table, names: list[str], role: str, what: str) -> str | None:
    """The only column, or the only one that is of the whole study."""
    pooled = [name for name in names if _qualifier(table, name).intersection(_POOLED)] if role != "pip" else []
    # Pan-UKB's meta_hq leaves out the populations that failed its checks.
    vetted = [name for name in pooled if "hq" in _qualifier(table, name)]
    plain = [name for name in names if not _qualifier(table, name)]
    if len(best := vetted or pooled or plain or names) < 2:
        return next(iter(best), None)
    titles = [title_of(table, name) for name in sorted(best)]
    said = meaning(titles[0])
    raise UnclearColumnsError(
        f"{table.name}: the columns {', '.join(titles)[:300]} could each be {what}. "
        f"Name one, as in --column {said.role if said else role}={titles[0]}."
    )


def _qualifier(table: Table, name: str) -> frozenset[str]:
    said = meaning(title_of(table, name))
    return said.qualifier - _OF_AN_EFFECT if said else frozenset()


def _names_first(names: list[str]) -> list[str]:
    """Several columns may name one thing. People know a name better than a code."""
    return sorted(names, key=lambda name: (name.endswith(("id", "ids", "code")), len(name), name))


def _z_scores(columns: dict[str, str], values: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """By the column that they rest on, `z` or `se`."""
    scores = {"z": values[columns["z"]]} if "z" in columns else {}
    if "se" in columns and {"beta", "ratio"} & columns.keys():
        effect = values[columns["beta"]] if "beta" in columns else values[columns["ratio"]].log()
        scores["se"] = effect / values[columns["se"]]
    return scores


def _is_natural_log(columns: dict[str, str], values: dict[str, pl.Series]) -> bool:
    """A title such as log_p leaves the base open. Taken for base 10, a natural log makes p = 6e-4 significant."""
    for z in _z_scores(columns, values).values():
        ratios = (values[columns["neglogp"]].abs() / pl.Series(neglogp_from_z(z.to_numpy()))).drop_nans()
        if 2 * int(((ratios - math.log(10)).abs() < 0.2).sum()) > ratios.count():
            return True
    return False


def _without_contradictions(
    found: dict[str, str], columns: dict[str, str], values: dict[str, pl.Series]
) -> dict[str, str]:
    """A standard error or z that was recognised must give about the same z as the p-value does."""
    if not {"p", "neglogp"} & columns.keys() or not {"se", "z"} & found.keys():
        return found
    neglogp = values[columns["neglogp"]].abs() if "neglogp" in columns else -values[columns["p"]].log10()
    expected = pl.Series(z_from_neglogp(neglogp.to_numpy()))
    scores = {role: z for role, z in _z_scores(columns, values).items() if role in found}
    gaps = {role: ((z.abs() - expected).abs() / (1 + expected)).drop_nans().drop_nulls() for role, z in scores.items()}
    wrong = [role for role, gap in gaps.items() if 2 * int((gap > 0.2).sum()) > len(gap)]
    return {role: name for role, name in found.items() if role not in wrong}
