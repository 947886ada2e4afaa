// The details of one defect: its place, its source lines, its replay and its findings.
import { html } from "dom.js";
import { evidence, findingList } from "finding.js";
import { facts, heading, replay, sourceLink } from "parts.js";
import { findingsOfDefect, isGone, report } from "report.js";
import { changeBadge, counted, kindBadge, wordsFor } from "words.js";

const WHY_GONE = {
  fixed: "The baseline has this defect. This run went through the same scenarios without it.",
  "not-compared": "The baseline has this defect. This run did not get far enough in its scenarios to tell whether it is fixed.",
};

function whyNotCompared(defect) {
  if (isGone(defect)) return WHY_GONE[defect.change];
  return defect.change === "not-compared" && "The baseline's release did not look for this. Renew the baseline to compare it.";
}

function excerpt({ excerpt: lines, caption }) {
  const rows = lines.map(({ line, text, is_marked: isMarked }, index) => [
    index > 0 && line !== lines[index - 1].line + 1 && html("span", { class: "line" }, "…\n"),
    html(isMarked ? "mark" : "span", { class: "line" },
      html("span", { class: "number" }, `${isMarked ? ">" : " "}${String(line).padStart(5)}  `), `${text || ""}\n`),
  ]);
  return [html("h3", {}, caption[0].toUpperCase() + caption.slice(1)),
    html("pre", { class: "excerpt", tabindex: 0, role: "region", "aria-label": "Source excerpt" }, html("code", {}, rows))];
}

export function defectDetail(defect, filter) {
  const findings = findingsOfDefect(defect);
  const gone = findings.filter(isGone).length;
  const pairs = defect.facts.map(([label, text]) => [label, label === "place" ? sourceLink(text, defect.link) : text]);
  return [
    heading(defect.title),
    html("p", {}, changeBadge(defect), " ", !isGone(defect) && kindBadge(defect), " ", whyNotCompared(defect)),
    !defect.line && report.lines_hint && html("p", { id: "lines-hint" }, report.lines_hint),
    facts([...pairs, ["owner", wordsFor("owner", defect.owner)], ["id", defect.id]]),
    !isGone(defect) && [defect.excerpt && excerpt(defect), replay(defect.replay)],
    html("h3", {}, counted(findings.length - gone, "finding"), gone > 0 && `, and ${gone} that only the baseline has`),
    findingList(findings, (finding) => evidence(finding), findings.find(filter.fitsFinding)),
  ];
}
