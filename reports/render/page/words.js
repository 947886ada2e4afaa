// The page's words for the values in a report, and the badges that show them.
import { html } from "dom.js";
import { isSuite, report } from "report.js";

const OWNERS = { mpi: "Open MPI", application: "the program", unknown: "either" };
const OUTCOMES = {
  clean: "clean", aborted: "aborted", findings: "has findings", error: "not judged", "not-reached": "not reached",
  suppressed: "suppressed", "set-aside": "set aside",
};

// A job that ended at the error has not shown that the program's clean-up is right.
export const outcomeOf = ({ outcome, aborted }) => (outcome === "clean" && aborted ? "aborted" : outcome);
export const outcomeWords = (scenario) => OUTCOMES[outcomeOf(scenario)];

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function wordsFor(facet, value) {
  if (facet === "owner" && value in OWNERS) return OWNERS[value];
  return facet === "change" ? value.replace("-", " ") : value;
}

// Leaks waste resources. Every other kind can corrupt or end a job.
export const gravityOf = (kind) => (kind.endsWith("leak") ? "mild" : "grave");

export const kindBadge = ({ kind }) =>
  html("span", { class: `badge ${gravityOf(kind)}`, title: report.kinds[kind].meaning }, kind);

export function changeWords({ change, count, baseline_count: before = 0 }) {
  const growth = change === "grown" && before > 0 && before !== count ? `, ${before} to ${count}` : "";
  return change && wordsFor("change", change) + growth;
}

export const changeBadge = (item) => item.change && html("span", { class: `badge ${item.change}` }, changeWords(item));

export const siteWords = (site) => (site === "none" ? "no fault" : site);
export const cellName = ({ call, site }) =>
  (site === "none" ? `${call}${isSuite ? "" : " with no fault"}` : `${call} at ${site}`);

export function someOf(names, most) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
