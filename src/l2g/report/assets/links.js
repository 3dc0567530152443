// Links within the page, and out of it.

const ENSEMBL = `https://${DATA.build === "GRCh37" ? "grch37" : "www"}.ensembl.org/Homo_sapiens`;
const OPEN_TARGETS = "https://platform.opentargets.org";

const pageLink = (place, text, kind) => html("a", { href: `#${addressOf(place)}`, class: kind }, text);
const outLink = (href, text) => html("a", { href, target: "_blank", rel: "noopener noreferrer" }, text);

/** A GTF of the user's own may have ids that neither site knows. */
function geneLinks({ gene_id: id }) {
  if (!/^ENSG\d+$/.test(id)) return null;
  return joined([
    outLink(`${ENSEMBL}/Gene/Summary?g=${id}`, "Ensembl"),
    outLink(`${OPEN_TARGETS}/target/${id}`, "Open Targets"),
  ]);
}

function variantLink(name, rsid) {
  return /^rs\d+$/.test(rsid) ? outLink(`${ENSEMBL}/Variation/Explore?v=${rsid}`, rsid) : (rsid ?? name);
}

function regionLink({ chrom, lead_pos: lead }) {
  const region = `${chrom}:${Math.max(lead - 250_000, 1)}-${lead + 250_000}`;
  return outLink(`${ENSEMBL}/Location/View?r=${region}`, "Region in Ensembl");
}

/** The loci of other studies that share the signal but have another top gene. */
function rivalLinks(locus) {
  const rivals = (locus.rivals ?? []).map((set) => LOCUS_OF_SET.get(set));
  const links = rivals.map((rival) => [pageLink(placeOf(rival), rival.top_gene, "gene"), ` in ${rival.study}`]);
  return links.length > 0 && joined(links, ", ");
}
