// The ranked list of defects.
import { html, pagedList } from "dom.js";
import { selectionLink } from "links.js";
import { isGone, report } from "report.js";
import { changeBadge, counted, kindBadge, someOf, wordsFor } from "words.js";

function row(defect) {
  return selectionLink("defect", defect.id, { class: "row" },
    html("span", { class: "title" }, defect.title), " ",
    html("span", { class: "quiet" }, changeBadge(defect), " ", !isGone(defect) && kindBadge(defect), " ",
      html("code", {}, defect.place), ` · ${wordsFor("owner", defect.owner)}`,
      defect.calls.length > 0 && ` · ${someOf(defect.calls, 2)}`));
}

const countPresent = (defects) => defects.filter((defect) => !isGone(defect)).length;

function show(filter, selection) {
  const defects = report.defects.filter(filter.fitsDefect);
  const gone = defects.length - countPresent(defects);
  const total = countPresent(report.defects);
  const present = filter.isActive ? `${countPresent(defects)} of ${counted(total, "defect")}` : counted(total, "defect");
  return {
    status: present + (gone ? `, and ${gone} that only the baseline has` : ""),
    isEmpty: defects.length === 0,
    content: [pagedList("rows", defects, row, defects.findIndex(({ id }) => selection && id === selection.id)),
      report.hint && html("p", { class: "quiet" }, report.hint)],
    first: defects.length > 0 && { type: "defect", id: defects[0].id },
  };
}

export const defectList = { name: "defects", label: "Defects", exists: report.defects.length > 0, show };
