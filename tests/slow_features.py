"""The features by plain loops, written from the method's description and sharing no code with the package."""

import math
from collections import defaultdict

from samples import tss

SEVERITY = {"missense_variant": 0.66, "stop_gained": 1.0, "splice_region_variant": 0.33, "intron_variant": 0.1}


def grouped(rows, *keys):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def footprint(pos, gene):
    return 0 if gene["start"] <= pos <= gene["end"] else min(abs(pos - gene["start"]), abs(pos - gene["end"]))


def credible(members):
    chosen, total = [], 0
    for member in sorted(members, key=lambda member: -member["pip"]):
        chosen.append(member)
        total += member["pip"]
        if total > 0.95:
            break
    return chosen


def by_position(member, gene):
    change = abs(len(member["ref"]) - len(member["alt"]))
    pos = member["pos"] + (change > 0)
    if footprint(pos, gene):
        return 0
    scores = [0.1]
    for (_, left), (right, _) in zip(gene["exons"], gene["exons"][1:], strict=False):
        donor, acceptor = (pos - left, right - pos) if gene["strand"] == "+" else (right - pos, pos - left)
        if donor in (1, 2) or acceptor in (1, 2):
            scores.append(1.0)
        if donor == 5:
            scores.append(0.66)
        if -2 <= donor <= 8 or -2 <= acceptor <= 17:
            scores.append(0.33)
    if gene["cds"][0] <= pos <= gene["cds"][1] and any(start <= pos <= end for start, end in gene["exons"]):
        scores.append(0.5 if not change else 1.0 if change % 3 else 0.66)
    return max(scores)


def aggregate(out, top, ave, members, genes, tissues, score):
    summaries = {
        top: lambda gene, tissue: max(score(member, gene, tissue) for member in credible(members)),
        ave: lambda gene, tissue: sum(m["pip"] * score(m, gene, tissue) for m in members if m["pip"] > 0.001),
    }
    for name, summary in summaries.items():
        values = {(gene["id"], tissue): summary(gene, tissue) for gene in genes for tissue in tissues}
        for gene in genes:
            options = []
            for tissue in tissues:
                value, best = values[gene["id"], tissue], max(values[rival["id"], tissue] for rival in genes)
                options.append((round(value, 9), value / best if best else 0))
            out[gene["id"]][name], out[gene["id"]][f"{name}_nbh"] = max(options)


def colocalise(ours, theirs):
    shared = [(a, b) for a in ours for b in theirs if a["pos"] == b["pos"]]
    if not shared:
        return None, None
    clpp = math.log(sum(a["pip"] * b["pip"] for a, b in shared))
    if ours[0]["lbf"] is None or theirs[0]["lbf"] is None:
        return clpp, None
    factors = [sum(math.exp(member["lbf"]) for member in side) for side in (ours, theirs)]
    covered = min(1, sum(a["pip"] for a in ours) * sum(b["pip"] for b in theirs))
    same = sum(math.exp(a["lbf"] + b["lbf"]) for a, b in shared) / factors[0] / factors[1] * covered
    return clpp, min(50, math.log2(1000 * same / (1 - same))) if same < 1 else 50


def h4(ours, theirs):
    """The Platform's COLOC_PIP: pairs of variants that are the same, against those that are not."""
    same = sum(1e-5 * a["pip"] * b["pip"] for a in ours for b in theirs if a["pos"] == b["pos"])
    return same / (same + sum(1e-8 * a["pip"] * b["pip"] for a in ours for b in theirs if a["pos"] != b["pos"]))


def qtl_features(out, kind, members, genes, rows):
    for gene in genes:
        signals = [
            theirs for (gene_id, _), theirs in grouped(rows, "gene_id", "locus").items() if gene_id == gene["id"]
        ]
        out[gene["id"]][f"{kind}_coloc_h4_max"] = max((h4(members, theirs) for theirs in signals), default=0)
    for index, (stem, floor) in enumerate((("pics_clpp", math.log(1e-10)), ("coloc_llr", -20))):
        name = f"{kind}_{stem}_max"
        for gene in genes:
            found = []
            for (gene_id, _), theirs in grouped(rows, "gene_id", "locus").items():
                value = colocalise(members, theirs)[index] if gene_id == gene["id"] else None
                if value is not None:
                    found.append((round(value, 9), max(theirs, key=lambda row: row["pip"])["neglogp"]))
            value, neglogp = max(found, default=(floor, 0))
            out[gene["id"]] |= {name: max(value, floor), f"{name}_neglogp": neglogp}
        best = max(out[gene["id"]][name] for gene in genes)
        for gene in genes:
            out[gene["id"]][f"{name}_nbh"] = out[gene["id"]][name] - best
            if stem == "coloc_llr" and members[0]["lbf"] is None:
                out[gene["id"]] |= dict.fromkeys([name, f"{name}_nbh", f"{name}_neglogp"], math.nan)


def link_score(links, column):
    def score(member, gene, tissue):
        own = (link for link in links if link["gene"] is gene and link["tissue"] == tissue)
        return max((link[column] for link in own if link["start"] < member["pos"] <= link["end"]), default=0)

    return score


def locus_features(members, world):
    coding = [gene for gene in world["genes"] if gene["coding"]]
    lead, total = max(members, key=lambda member: member["pip"]), sum(member["pip"] for member in members)
    edge = min(1_000_000 + min(footprint(lead["pos"], gene) for gene in coding), 3_000_000)
    genes = [gene for gene in coding if any(footprint(member["pos"], gene) <= edge for member in members)]
    out = {gene["id"]: {} for gene in genes}
    if not genes:
        return out
    for gene in genes:
        least = min(footprint(member["pos"], gene) for member in credible(members))
        out[gene["id"]]["dist_fade"] = min(max((edge - least) / 700_000, 0), 1) ** 2
    for target, distance in (("foot", footprint), ("tss", lambda pos, gene: abs(pos - tss(gene)))):
        for gene in genes:
            out[gene["id"]] |= {
                f"dist_{target}_min": math.log(1 + min(distance(m["pos"], gene) for m in credible(members))),
                f"dist_{target}_ave": math.log(1 + sum(m["pip"] / total * distance(m["pos"], gene) for m in members)),
                f"dist_{target}_sentinel": math.log(1 + distance(lead["pos"], gene)),
            }
        for name in (f"dist_{target}_{summary}" for summary in ("min", "ave", "sentinel")):
            best = min(values[name] for values in out.values())
            for values in out.values():
                values[f"{name}_nbh"] = values[name] - best
    for kind, rows in world["qtls"].items():
        qtl_features(out, kind, members, genes, rows)

    pooled = []
    for family, links in world["links"].items():
        scores = [link["score"] for link in links]
        for link in links:
            below, equal = sum(score < link["score"] for score in scores), scores.count(link["score"])
            pooled.append(link | {"quantile": (below + (equal + 1) / 2) / len(scores)})
        if family != "plain":
            tissues = {link["tissue"] for link in links}
            aggregate(out, f"{family}_max", f"{family}_ave", members, genes, tissues, link_score(links, "score"))
    tissues = {link["tissue"] for link in pooled}
    aggregate(out, "link_max", "link_ave", members, genes, tissues, link_score(pooled, "quantile"))

    def said(member, gene):
        return [row for row in world["vep"] if row["pos"] == member["pos"] and row["gene"] == gene["id"]]

    def severity(member, gene, _):
        terms = [term for row in said(member, gene) for term in row["terms"].split(",")]
        return max(SEVERITY.get(term, 0) for term in terms) if terms else by_position(member, gene)

    def polyphen(member, gene, _):
        return max((row["polyphen"] or 0 for row in said(member, gene)), default=0)

    aggregate(out, "vep_credset_max", "vep_ave", members, genes, [None], severity)
    aggregate(out, "polyphen_credset_max", "polyphen_ave", members, genes, [None], polyphen)
    for values in out.values():
        values |= {"count_credset_95": len(credible(members)), "has_sumstats": 1}
        for kb in (50, 100, 250, 500):
            values[f"gene_count_lte_{kb}k"] = sum(footprint(lead["pos"], gene) <= kb * 1000 for gene in coding)
    return out
