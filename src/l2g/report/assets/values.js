// How values are written.

const count = (number) => number.toLocaleString("en-US");
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
const significant = (number) => (number === null ? "" : String(Number(number.toPrecision(3))));
const scoreText = (score) => (score >= 0.995 ? ">0.99" : score < 0.005 ? "<0.01" : score.toFixed(2));
const distanceText = (bp) => (bp === 0 ? "inside" : bp < 1000 ? `${bp} bp` : `${(bp / 1000).toFixed(1)} kb`);
const spaced = (text) => text?.replaceAll("_", " ");
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const lookUp = (table, name) => (Object.hasOwn(table, name) ? table[name] : null);
const flagName = (flag) => flag.split("=")[0];
const flagValue = (flag) => flag.slice(flagName(flag).length + 1);
const flagMeaning = (flag) => lookUp(DATA.flags, flagName(flag))?.replace("{}", () => flagValue(flag));
const supportText = (support) => support?.replaceAll(";", ", ");
const effectText = (effect) => effect && `${{ raises: "↑", lowers: "↓" }[effect] ?? "↕"} ${effect}`;

/** From -log10 p, since the smallest p-values are beyond a float. */
function pText(neglogp) {
  const [digits, shift] = (10 ** (Math.ceil(neglogp) - neglogp)).toExponential(1).split("e");
  return `${digits}e${Number(shift) - Math.ceil(neglogp)}`;
}

/** Lines of at most so many letters. */
function wrapped(text, letters) {
  return text.match(new RegExp(`\\S.{0,${letters - 1}}(?=\\s|$)|\\S{1,${letters}}`, "gu")) ?? [];
}

function scoreBar(score) {
  if (score === null) return null;
  const filled = html("span");
  filled.style.width = `${100 * score}%`;
  return html("span", { class: "whole" }, html("span", { class: "bar" }, filled), scoreText(score));
}

function studyText(study) {
  const trait = TRAIT_OF_STUDY.get(study);
  return [study, trait && trait !== study && html("small", {}, trait)];
}
