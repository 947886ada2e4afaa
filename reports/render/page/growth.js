// How the number of live objects from each creation site rose during the run.
import { html, pagedList, svg } from "dom.js";
import { selectionLink } from "links.js";
import { defectsById, isGone, report } from "report.js";
import { counted } from "words.js";

const live = new Set(report.live);
const warnings = new Set(report.warnings);
const sites = [...live, ...[...report.findings, ...warnings].filter((finding) => finding.growth && !isGone(finding))];
const highest = (site) => Math.max(0, ...(site.growth || []));

function chart(counts, top) {
  const points = [0, ...counts].map((count, index) => `${index * 100 / counts.length},${100 - count * 100 / top}`);
  return html("div", { class: "chart", role: "img", "aria-label": `Live objects over the run: ${counts.join(", ")}` },
    html("span", { class: "axis" }, html("span", {}, `${top}`), html("span", {}, "0")),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, svg("polyline", { points: points.join(" ") })),
    html("span", { class: "time" }, html("span", {}, "start"), html("span", {}, "end")));
}

// A chart shows one rank, and a finding's count is that of all ranks.
function description(site) {
  const onOneRank = site.growth && highest(site) !== site.count && `${highest(site)} on the rank shown`;
  if (live.has(site)) return `Still alive: ${site.title}${onOneRank ? ` (${onOneRank})` : ""}`;
  const place = site.location || (defectsById.get(site.defect) || { place: "?" }).place;
  const amount = onOneRank ? `${onOneRank}, of ${counted(site.count, site.class)}` : counted(site.count, site.class);
  return selectionLink(warnings.has(site) ? "warning" : "finding", site.id, {},
    `${warnings.has(site) ? "Warning, " : ""}${site.growing ? "growing: " : ""}` +
      `${amount} from ${site.call || "Open MPI"} at ${place}`);
}

const growingFirst = (first, second) => Boolean(second.growing) - Boolean(first.growing) || highest(second) - highest(first);

function show(filter) {
  const shown = sites.filter(filter.fitsFinding).sort(growingFirst);
  const top = shown.reduce((most, site) => Math.max(most, highest(site)), 1);
  return {
    status: `${filter.isActive ? `${shown.length} of ` : ""}${counted(sites.length, "creation site")}. ` +
      "Each line counts the live objects on one rank, and all have the same scale.",
    isEmpty: shown.length === 0,
    content: pagedList("growth", shown, (site) => [site.growth && chart(site.growth, top), html("p", {}, description(site))]),
  };
}

export const growth = { name: "growth", label: "Growth", exists: sites.length > 0, show };
