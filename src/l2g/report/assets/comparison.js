// Why a gene scores as it does, beside a rival.

const CHART = { widest: 520, gap: 32, narrowest: 300 };

/** The one asked for; or else the top gene, the gene that would win on the locus's own evidence, or the runner-up. */
function rivalOf(locus, explained, gene) {
  const others = explained.filter((other) => other !== gene);
  const named = (name) => others.find((other) => other.name === name);
  const instead = locus.flags.filter((flag) => flagName(flag) === DATA.changedWinner).map(flagValue)[0];
  return named(readAddress(["versus"]).versus) ?? named(locus.top_gene) ?? named(instead) ?? others[0];
}

function chartWidth() {
  const room = byId("why").clientWidth;
  const columns = getComputedStyle(byId("why")).gridTemplateColumns.split(" ").length;
  return Math.floor(Math.max(Math.min((room - CHART.gap * (columns - 1)) / columns, CHART.widest), CHART.narrowest));
}

function rivalChoice(locus, details, gene, rival) {
  const onchange = ({ target }) => {
    amendAddress({ ...placeOf(locus, gene.name), versus: target.value });
    showComparison(locus, details, gene);
    byId("versus").focus();
  };
  const options = details.genes
    .filter((other) => other.terms && other !== gene)
    .map((other) => html("option", { value: other.name, selected: other === rival }, other.name));
  return html("label", { class: "actions" }, "Compare with", html("select", { id: "versus", onchange }, options));
}

function saveCharts(locus, details, genes) {
  const title = `Contributions to the log-odds at ${locus.locus} in ${locus.study}`;
  const name = [locus.study, locus.locus, ...genes.map((gene) => gene.name), "contributions"];
  const warnings = locus.flags.map((flag) => flagMeaning(flag) ?? flag);
  savePlots(name, title, drawContributions(genes, details, CHART.widest), warnings);
}

function callFacts(locus, details, gene) {
  const rank = details.genes.indexOf(gene) + 1;
  const facts = joined([
    `Rank ${rank} of ${details.genes.length}`,
    rank === 1 && locus.support && `support: ${supportText(locus.support)}`,
    pageLink({ gene: gene.name }, "Gene page"),
  ]);
  return html("p", { class: "muted" }, facts);
}

function showComparison(locus, details, gene) {
  const explained = details.genes.filter((other) => other.terms);
  const rival = rivalOf(locus, explained, gene);
  const charted = [gene, rival].filter((own) => own?.terms);
  const charts = drawContributions(charted, details, chartWidth());
  const unexplained = "Contributions are worked out for genes that rank first, are nearest, or score 0.05 or more.";
  const side = (own, id, control) =>
    html(
      "div",
      { class: "side" },
      headed(["Why ", html("i", {}, own.name), ` scores ${scoreText(own.score)}`], control),
      callFacts(locus, details, own),
      charts[charted.indexOf(own)] ?? notice(unexplained),
      html("div", {}, geneEvidence(id, locus, details, own)),
    );
  const saving = html("button", { id: "save-chart", onclick: () => saveCharts(locus, details, charted) }, "Save SVG");
  refill(
    byId("why"),
    side(gene, "evidence", saving),
    rival && side(rival, "rival-evidence", rivalChoice(locus, details, gene, rival)),
  );
}
