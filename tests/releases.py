"""A generated world written as an Open Targets release."""

import shutil

import polars as pl
from samples import tss
from slow_features import footprint, grouped

SUSIE = "SuSiE fine-mapped credible set with in-sample LD"


def variant_id(row):
    return "{chrom}_{pos}_{ref}_{alt}".format(**row)


def consequence(pos, gene):
    if footprint(pos, gene):
        return ["SO_0001631"]
    return ["SO_0001630", "SO_0001583"] if pos % 3 == 0 else ["SO_0001627"]


def write_release(folder, world, *, new_layout=False):
    """The new layout has `transcript` and `enhancer_to_gene`; the old, `canonicalTranscript` and `intervals`."""
    sets, studies = [], []
    for kind, rows in {"gwas": world["sets"], **world["qtls"]}.items():
        for (locus,), members in grouped(rows, "locus").items():
            lead = max(members, key=lambda member: member["pip"])
            study = "s" if kind == "gwas" else f"{kind}_{locus}"
            about = {
                "traitFromSource": "Height",
                "diseaseIds": ["EFO_0004339"],
                "biosampleFromSourceId": "UBERON_0002107",
            }
            studies.append({"studyId": study, "studyType": kind, "geneId": lead.get("gene_id")} | about)
            listed = [
                {
                    "variantId": variant_id(m),
                    "posteriorProbability": m["pip"],
                    "logBF": m["lbf"],
                    "beta": 0.5 if kind in ("gwas", "pqtl") else -0.25,
                }
                for m in members
            ]
            sets.append(
                {
                    "studyLocusId": locus if kind == "gwas" else study,
                    "studyId": study,
                    "studyType": kind,
                    "variantId": variant_id(lead),
                }
                | {"finemappingMethod": "SuSie", "confidence": SUSIE, "isTransQtl": False, "locus": listed}
                | {"pValueMantissa": 10 ** (-lead["neglogp"] % 1), "pValueExponent": int(-lead["neglogp"] // 1)}
            )
    genes = world["genes"]
    tables = {
        "credible_set": sets,
        "study": list({study["studyId"]: study for study in studies}.values()),
        "target": [
            {"id": gene["id"], "approvedSymbol": gene["id"].lower(), "tss": tss(gene)}
            | {"biotype": "protein_coding" if gene["coding"] else "lncRNA"}
            | {
                "genomicLocation": {
                    "chromosome": "1",
                    "start": 1,
                    "end": 9_000_000,
                    "strand": int(f"{gene['strand']}1"),
                }
            }
            | ({} if new_layout else {"canonicalTranscript": {"start": gene["start"], "end": gene["end"]}})
            for gene in genes
        ],
        "variant": [
            {"variantId": variant_id(row), "rsIds": [f"rs{row['pos']}"]}
            | {
                "transcriptConsequences": [
                    {"targetId": gene["id"], "variantFunctionalConsequenceIds": consequence(row["pos"], gene)}
                    for gene in genes
                    if footprint(row["pos"], gene) <= 500_000
                ]
                or None
            }
            for row in {row["pos"]: row for row in world["sets"]}.values()
        ],
        "enhancer_to_gene" if new_layout else "intervals": [
            {"chromosome": "1", "geneId": link["gene"]["id"], "biosampleName": link["tissue"]}
            | {name: link[name] for name in ("start", "end", "score")}
            for link in world["links"]["plain"]
        ],
    }
    if new_layout:
        tables["transcript"] = [
            {"targetId": gene["id"], "isEnsemblCanonical": canonical}
            | {"exons": [{"start": start - 5000 * (not canonical), "end": end} for start, end in gene["exons"]]}
            for gene in genes
            for canonical in (True, False)
        ]
    for name, rows in tables.items():
        write_data_set(folder, name, pl.DataFrame(rows, infer_schema_length=None))
    return folder


def to_26_12(folder):
    """Members move to a shuffled data set of their own, columns are renamed, and some text becomes Enums."""
    sets = pl.read_parquet(folder / "credible_set")
    members = sets.select("locus", "pValueMantissa", "pValueExponent", credibleSetId="studyLocusId", lead="variantId")
    members = members.explode("locus").unnest("locus").rename({"logBF": "logBayesFactor", "beta": "conditionalBeta"})
    members = members.with_columns(
        pl.when(pl.col("variantId") == pl.col("lead")).then("pValueExponent").otherwise(0).alias("pValueExponent"),
        reportedBeta=-pl.col("conditionalBeta"),
    )
    flat = sets.select(
        "studyId",
        pl.col("studyType").cast(pl.Enum(["gwas", "eqtl", "pqtl", "sqtl"])),
        id="studyLocusId",
        leadVariantId="variantId",
        fineMappingMethod=pl.col("finemappingMethod").cast(pl.Enum(["SuSie"])),
        confidence=pl.lit(4, pl.Int8),
        qualityControls=pl.concat_list(pl.when("isTransQtl").then(pl.lit("Trans QTL")).otherwise(pl.lit("MHC region"))),
    )
    write_data_set(folder, "credible_set", flat)
    write_data_set(folder, "credible_set_variant", members.drop("lead").sample(fraction=1, shuffle=True, seed=1))
    for name, column in (("study", "studyType"), ("enhancer_to_gene", "chromosome")):
        rows = pl.read_parquet(folder / name)
        write_data_set(folder, name, rows.with_columns(pl.col(column).cast(pl.Enum(rows[column].unique().sort()))))
    return folder


def write_annotations(folder, first, second):
    """What the small data sets say of two genes."""
    tables = {
        "biosample": {"biosampleId": ["UBERON_0002107"], "biosampleName": ["liver"]},
        "mouse_phenotype": {
            "targetFromSourceId": [first, first, second],
            "modelPhenotypeId": ["MP:1", "MP:1", "MP:2"],
            "modelPhenotypeLabel": ["short tail", "short tail", "long tail"],
        },
        "target_tractability": {
            "targetId": [first] * 4 + [second],
            "modality": ["AB", "SM", "SM", "SM", "SM"],
            "category": ["GO CC high conf", "Druggable Family", "Advanced Clinical", "Approved Drug", "Approved Drug"],
            "value": [True, True, True, False, False],
        },
        "clinical_target": {"targetId": [first, first, second], "maxClinicalStage": ["PHASE_1", "PHASE_3", "APPROVAL"]},
    }
    for name, columns in tables.items():
        write_data_set(folder, name, pl.DataFrame(columns))
    return folder


def write_data_set(folder, name, frame):
    shutil.rmtree(folder / name, ignore_errors=True)
    (folder / name).mkdir(parents=True)
    for number, part in enumerate(frame.iter_slices(frame.height // 2 + 1)):
        part.write_parquet(folder / name / f"part-{number}.parquet", row_group_size=40)
