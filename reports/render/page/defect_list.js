// The ranked list of defects, grouped by their triggers.
import { html, pagedList } from "dom.js";
import { selectionLink } from "links.js";
import { findingsOfDefect, grouped, isGone, isSuite, isWorse, report, scenariosOf } from "report.js";
import { changeBadge, counted, kindBadge, someOf, wordsFor } from "words.js";

const hasGroups = report.defects.some(({ trigger }) => trigger && trigger !== "none");

// A suite's users know their tests better than the MPI calls.
function whereSeen(defect) {
  const tests = isSuite ? findingsOfDefect(defect).flatMap(scenariosOf).map(({ id }) => id) : [];
  return tests.length > 0 ? [...new Set(tests)] : defect.calls;
}

// Says why a defect of another kind fits the filter.
function otherKinds(defect, filter) {
  const others = findingsOfDefect(defect).filter((finding) => finding.kind !== defect.kind && filter.fitsFinding(finding));
  return [...grouped(others, ({ kind }) => kind)].map(([kind, members]) => [` · ${members.length} `, kindBadge({ kind })]);
}

function row(defect, filter) {
  const seen = whereSeen(defect);
  return selectionLink("defect", defect.id, { class: "row" },
    html("span", { class: "title" }, defect.title), " ",
    html("span", { class: "quiet" }, changeBadge(defect), " ", !isGone(defect) && kindBadge(defect), " ",
      html("code", {}, defect.place), ` · ${wordsFor("owner", defect.owner)}`,
      seen.length > 0 && ` · ${someOf(seen, 2)}`, filter.isActive && !isGone(defect) && otherKinds(defect, filter)));
}

function groupHeading(defect, previous) {
  const isFirst = !previous || previous.trigger !== defect.trigger || isWorse(previous) !== isWorse(defect);
  return hasGroups && isFirst &&
    html("h2", { class: "group" }, defect.trigger ? `Trigger: ${report.triggers[defect.trigger]}` : "Only in the baseline");
}

const countPresent = (defects) => defects.filter((defect) => !isGone(defect)).length;

function show(filter, selection) {
  const defects = report.defects.filter(filter.fitsDefect);
  const gone = defects.length - countPresent(defects);
  const total = countPresent(report.defects);
  const present = filter.isActive ? `${countPresent(defects)} of ${counted(total, "defect")}` : counted(total, "defect");
  const entry = (defect) => [groupHeading(defect, defects[defects.indexOf(defect) - 1]), row(defect, filter)];
  return {
    status: present + (gone ? `, and ${gone} that only the baseline has` : ""),
    isEmpty: defects.length === 0,
    content: pagedList("rows", defects, entry, defects.findIndex(({ id }) => selection && id === selection.id)),
    first: defects.length > 0 && { type: "defect", id: defects[0].id },
  };
}

export const defectList = { name: "defects", label: "Defects", exists: report.defects.length > 0, show };
