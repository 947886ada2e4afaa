// What limits the result: problems, limits, scenarios that could not be judged, suppressions and warnings.
import { html, pagedList } from "dom.js";
import { selectionLink } from "links.js";
import { report } from "report.js";
import { counted, outcomeWords } from "words.js";

const scenarios = report.scenarios.filter((scenario) => scenario.needs_attention);
const count = report.notes.length + report.warnings.length + scenarios.length;

const row = (scenario) => selectionLink("scenario", scenario.id, { class: "row" },
  html("span", { class: "title" }, `${scenario.id}: ${outcomeWords(scenario)}`), " ",
  html("span", { class: "quiet" }, scenario.note));

const warningRow = (warning) => selectionLink("warning", warning.id, { class: "row" },
  html("span", { class: "title" }, `Warning: ${warning.title}`), " ",
  html("span", { class: "quiet" },
    `${warning.class ? `${counted(warning.count, warning.class)}, made ` : ""}at ${warning.location || "?"}`));

const show = () => ({
  status: `${counted(count, "note")}. Filters do not hide them.`,
  content: [report.notes.map((note) => html("p", {}, note)), pagedList("rows", report.warnings, warningRow),
    pagedList("rows", scenarios, row)],
  first: scenarios.length > 0 && { type: "scenario", id: scenarios[0].id },
});

export const notes = { name: "notes", label: `Notes (${count})`, exists: count > 0, show };
