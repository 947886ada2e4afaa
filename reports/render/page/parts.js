// The parts that the details of defects, findings and scenarios share.
import { html } from "dom.js";

export const heading = (...children) => html("h2", { id: "detail-heading", tabindex: -1 }, children);

export const facts = (pairs) =>
  html("dl", {}, pairs.map(([label, value]) => value && [html("dt", {}, label), html("dd", {}, value)]));

export const sourceLink = (text, link) => (link ? html("a", { href: link }, text) : text);

const ROLES = { blamed: "to blame", caller: "calls the function to blame" };

export const frameList = (frames) => html("ol", { class: "stack" }, frames.map((frame) =>
  html("li", { class: frame.role }, sourceLink(frame.text, frame.link),
    frame.role && [" ", html("mark", {}, ROLES[frame.role])])));

export const stackList = (stacks) => stacks.map((stack) => [html("h4", {}, stack.label), frameList(stack.frames)]);

export function replay(command) {
  if (!command) return null;
  const text = html("pre", {}, command);
  const status = html("span", { role: "status", class: "quiet" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(command);
      status.textContent = "Copied.";
    } catch (refusal) {
      // Browsers keep the clipboard from a page that was served without HTTPS.
      getSelection().selectAllChildren(text);
      status.textContent = "Selected: copy it with the keyboard.";
    }
  };
  return html("div", { class: "replay" },
    html("h3", {}, "Replay"),
    html("button", { type: "button", "aria-label": "Copy the replay command", click: copy }, "Copy"), status, text);
}
