"""How each GWAS tool names its columns.

Our names: `alt` is the effect allele and `ref` the other; `spare` is the other allele on rows where those two
are the same. `ratio` is an odds or hazard ratio, `freq` the frequency of either allele, `n` the sample size.
"""

from typing import Any

from l2g.io.layouts import NEGLOGP_NAMES, P_NAMES, PLACE, Layout
from l2g.readers.columns.titles import place_columns

BINARY_MARKS = "n_cases|n_case|ncase|ncases|num_cases|af_case|af_alt_cases|a1freq_cases|p_nospa|p.value.na|firth?"
"""Columns that only a case-control study has."""
PLACED = "pos|variant|rsid"
STUDY_NAMES = {"study": "study|study_id", "trait": "trait|phenotype"}


def tool_layout(name: str, marks: str, columns: str, build: str | None = None, **fields: Any) -> Layout:
    """`marks` and `columns` (ours=theirs) are lists joined by spaces."""
    pairs = dict(pair.split("=") for pair in columns.split())
    if "reader" not in fields:
        fields = {"needs": (PLACED, "p|neglogp|z|se"), "guess": place_columns} | fields
    return Layout(name, pairs, marks.split(), build=build, **fields)


_SSF = (
    "chrom=chromosome pos=base_pair_location alt=effect_allele ref=other_allele beta=beta "
    "ratio=odds_ratio|hazard_ratio se=standard_error p=p_value neglogp=neg_log_10_p_value z=z|z_score "
    "freq=effect_allele_frequency n=n rsid=rsid|rs_id|variant_id"
)
_REGENIE = "chrom=CHROM pos=GENPOS rsid=ID alt=ALLELE1 ref=ALLELE0 freq=A1FREQ n=N test=TEST"

USUAL_NAMES = PLACE | {
    # A column that says it is the effect allele outranks ALT.
    "alt": "effect_allele|ea|tested_allele|coded_allele|risk_allele|a1|alt|alternate_allele|alt_allele",
    "ref": "other_allele|non_effect_allele|noneffect_allele|nea|oa|non_coded_allele|a2|a0|ref|reference_allele|"
    "ref_allele|allele0|allele2|allele1|major_allele",
    # Tools disagree on whether allele 1 or 2 carries the effect. Either will do for LD, but not for a direction.
    "unsure": "allele1|minor_allele",
    "spare": "alt|alternate_allele|alt_allele|a1|allele1",
    "beta": "beta|b|effect|effect_size|slope|log_odds|logor|log_or|estimate",
    "ratio": "or|odds_ratio|oddsratio|hr|hazard_ratio",
    "se": "se|standard_error|stderr|std_err|sebeta|se_beta|beta_se|slope_se|log(or)_se|stderrlogor",
    "z": "z|zscore|z_score|z_stat|zstat|t_stat|tstat",
    "p": P_NAMES,
    "neglogp": NEGLOGP_NAMES + "|log10_p|log10(p)|lp|neglog10p|neglog10_pval|minus_log10_p",
    "freq": "effect_allele_frequency|eaf|af|af_alt|alt_freq|a1freq|a1_freq|freq|freq1|frq|maf|minor_af",
    "n": "n|n_total|n_samples|sample_size|samplesize|n_complete_samples|totalsamplesize|nmiss|neff|n_eff",
}

SUMSTATS_LAYOUTS: tuple[Layout, ...] = (
    Layout(
        "GWAS Catalog associations",
        {
            "study": "STUDY ACCESSION|DISEASE/TRAIT",
            "trait": "MAPPED_TRAIT|DISEASE/TRAIT",
            "chrom": "CHR_ID",
            "pos": "CHR_POS",
            "rsid": "SNPS",
            "p": "P-VALUE",
        },
        ("STRONGEST SNP-RISK ALLELE", "CHR_ID", "CHR_POS", "P-VALUE"),
        build="GRCh38",
        reader="associations",
    ),
    Layout(
        "SuSiE Bayes factors",
        {"study": "study|trait|molecular_trait_id", "region": "region|locus", "beta": "beta"}
        | {name: PLACE[name] for name in ("chrom", "pos", "variant", "rsid")}
        | {"ref": "ref", "alt": "alt"},
        ("lbf_variable1",),
        ("pos|variant",),
        reader="susie",
    ),
    tool_layout(
        "GWAS-VCF", "CHROM POS REF ALT INFO FORMAT", "chrom=CHROM pos=POS rsid=ID ref=REF alt=ALT keys=FORMAT",
        reader="vcf",
    ),
    tool_layout(
        "GWAS Catalog harmonised (hm_ columns)",
        "hm_chrom hm_pos",
        "chrom=hm_chrom pos=hm_pos alt=hm_effect_allele ref=hm_other_allele beta=hm_beta ratio=hm_odds_ratio "
        "se=standard_error p=p_value freq=hm_effect_allele_frequency n=n rsid=hm_rsid",
        "GRCh38",
    ),
    tool_layout("GWAS Catalog harmonised", "base_pair_location hm_code", _SSF, "GRCh38"),
    tool_layout(
        "GWAS-SSF", "chromosome base_pair_location effect_allele standard_error p_value|neg_log_10_p_value", _SSF
    ),
    tool_layout(
        "BOLT-LMM",
        "P_BOLT_LMM_INF|P_BOLT_LMM BP ALLELE1",
        "chrom=CHR pos=BP rsid=SNP alt=ALLELE1 ref=ALLELE0 beta=BETA se=SE p=P_BOLT_LMM|P_BOLT_LMM_INF freq=A1FREQ n=N",
        z_from_p=True,
    ),
    tool_layout("REGENIE", "GENPOS ALLELE0 LOG10P", _REGENIE + " beta=BETA se=SE neglogp=LOG10P", z_from_p=True),
    tool_layout(
        "REGENIE (--htp)",
        "Ref Alt LCI_Effect UCI_Effect",
        "chrom=Chr pos=Pos rsid=Name ref=Ref alt=Alt beta=BETA|Effect se=SE p=Pval|P freq=AAF",
        z_from_p=True,
        may_list_leads=True,
    ),
    tool_layout("REGENIE (--no-split)", "GENPOS ALLELE0 LOG10P.Y1", _REGENIE, z_from_p=True, reader="wide"),
    tool_layout(
        "SAIGE",
        "AF_Allele2 Allele1 Allele2",
        "chrom=CHR pos=POS rsid=rsid|MarkerID|SNPID alt=Allele2 ref=Allele1 beta=BETA se=SE p=p.value "
        "freq=AF_Allele2 n=N",
        z_from_p=True,
    ),
    tool_layout(
        "PLINK 2",
        "OBS_CT A1",
        "chrom=CHROM pos=POS rsid=ID alt=A1 ref=OMITTED|AX|REF spare=ALT beta=BETA ratio=OR se=SE|LOG(OR)_SE "
        "z=Z_STAT|T_STAT p=P neglogp=NEG_LOG10_P|LOG10_P freq=A1_FREQ n=OBS_CT test=TEST",
    ),
    tool_layout(
        "PLINK 1",
        "SNP BP P NMISS|F_U",
        "chrom=CHR pos=BP rsid=SNP alt=A1 ref=A2 beta=BETA ratio=OR se=SE p=P freq=F_U n=NMISS test=TEST",
        may_list_leads=True,
    ),
    tool_layout(
        "COJO conditional statistics",
        "refA|freq_geno bC|bC_se|pC",
        "chrom=Chr pos=bp rsid=SNP alt=refA beta=bC se=bC_se p=pC freq=freq n=n",
    ),
    tool_layout(
        "GEMMA",
        "rs ps p_wald|p_lrt|p_score",
        "chrom=chr pos=ps rsid=rs alt=allele1 ref=allele0 beta=beta se=se p=p_wald|p_lrt|p_score freq=af",
        may_list_leads=True,
    ),
    tool_layout(
        "SNPTEST",
        "alleleB frequentist_add_pvalue",
        "chrom=chromosome pos=position rsid=rsid alt=alleleB ref=alleleA beta=frequentist_add_beta_1 "
        "se=frequentist_add_se_1 p=frequentist_add_pvalue freq=all_maf n=all_total",
        may_list_leads=True,
    ),
    tool_layout(
        "deCODE",
        "Name effectAllele ImpMAF",
        "chrom=Chrom pos=Pos rsid=rsids alt=effectAllele ref=otherAllele beta=Beta se=SE "
        "p=Pval neglogp=minus_log10_pval freq=ImpMAF n=N",
        "GRCh38",
        may_list_leads=True,
    ),
    tool_layout(
        "Neale lab UK Biobank",
        "variant ytx|low_confidence_variant|n_complete_samples",
        "chrom=chr|chrom pos=pos variant=variant rsid=rsid ref=ref alt=alt beta=beta se=se z=tstat p=pval "
        "freq=minor_AF n=n_complete_samples|nCompleteSamples",
        effect_in_id=True,
        may_list_leads=True,
    ),
    tool_layout(
        "METAL",
        "MarkerName Direction Allele1 P-value|log(P)",
        "chrom=Chromosome|CHR|CHROM pos=Position|POS|BP variant=MarkerName rsid=rsid|MarkerName alt=Allele1 "
        "ref=Allele2 beta=Effect se=StdErr z=Zscore p=P-value neglogp=log(P) freq=Freq1 n=N|TotalSampleSize|Weight",
        z_from_p=True,
    ),
    tool_layout(
        "fastGWA",
        "AF1 A1 A2 POS",
        "chrom=CHR pos=POS rsid=SNP alt=A1 ref=A2 beta=BETA se=SE p=P freq=AF1 n=N",
    ),
    tool_layout(
        "FinnGen meta-analysis",
        "all_inv_var_meta_beta",
        "chrom=CHR pos=POS rsid=rsid alt=ALT ref=REF beta=all_inv_var_meta_beta se=all_inv_var_meta_sebeta "
        "p=all_inv_var_meta_p neglogp=all_inv_var_meta_mlogp",
        "GRCh38",
    ),
    tool_layout(
        "FinnGen",
        "sebeta nearest_genes mlogp|af_alt_cases|maf_cases",
        "chrom=chrom pos=pos rsid=rsids alt=alt ref=ref beta=beta se=sebeta p=pval neglogp=mlogp freq=af_alt|maf",
        "GRCh38",
    ),
    Layout(
        "summary statistics",
        USUAL_NAMES | STUDY_NAMES | {"test": "test"},
        needs=(PLACED, "p|neglogp|z|se", "p|neglogp|z|beta|ratio"),
        generic=True,
        guess=place_columns,
    ),
)  # fmt: skip
