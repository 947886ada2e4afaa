// What limits the result: problems, scenarios that could not be judged, and suppressions.
import { html, pagedList } from "dom.js";
import { selectionLink } from "links.js";
import { report } from "report.js";
import { OUTCOMES, counted } from "words.js";

const scenarios = report.scenarios.filter((scenario) => scenario.needs_attention);
const count = report.notes.length + scenarios.length;

const row = (scenario) => selectionLink("scenario", scenario.id, { class: "row" },
  html("span", { class: "title" }, `${scenario.id}: ${OUTCOMES[scenario.outcome]}`), " ",
  html("span", { class: "quiet" }, scenario.note));

const show = () => ({
  status: `${counted(count, "note")}. Filters do not hide them.`,
  content: [report.notes.map((note) => html("p", {}, note)), pagedList("rows", scenarios, row)],
  first: scenarios.length > 0 && { type: "scenario", id: scenarios[0].id },
});

export const notes = { name: "notes", label: `Notes (${count})`, exists: count > 0, show };
