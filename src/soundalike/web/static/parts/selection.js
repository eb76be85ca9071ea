// The bar under a recording: the selected stretch, and what can be done with it.

import { button, clamp, field, h } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { status } from "../lib/status.js";
import { askForLabel } from "./labelling.js";

const LONGEST_EVENT = 4; // seconds, as heard

/** A short selection is a call or a knock, and its background is beside the point. */
function aptMethod({ shift }, selection) {
  const isShort = selection && (selection.end - selection.start) * shift <= LONGEST_EVENT;
  return isShort && status.methods.includes("events") ? "events" : null;
}

/** The selection as numbers that can be typed, which calls `typed`. `show` puts in one that was made otherwise.

The buttons read the boxes, so they act on what the person sees. With no numbers, the whole file is meant. */
export function selectionBar(file, typed) {
  const highest = file.rate / 2;
  const box = (text, most, usual) =>
    h("input", { type: "number", min: 0, max: most, step: "any", "aria-label": text, placeholder: +usual.toFixed(2) });
  const boxes = {
    start: box("Start in seconds", file.seconds, 0),
    end: box("End in seconds", file.seconds, file.seconds),
    low: box("Lowest frequency", highest, 0),
    high: box("Highest frequency", highest, highest),
  };
  const inputs = Object.values(boxes);

  function read() {
    if (inputs.every(({ value }) => value === "")) return null;
    const number = ({ value, max }) => (value === "" ? undefined : clamp(+value, 0, +max));
    const [start = 0, end = file.seconds, low, high] = inputs.map(number);
    return { start, end, low, high: high ?? (low ? highest : undefined) };
  }

  function check() {
    const selection = read();
    problem.textContent = "";
    if (inputs.some(({ validity }) => validity.badInput)) problem.textContent = "That is not a number";
    else if (selection?.end <= selection?.start) problem.textContent = "The end must follow the start";
    else if (selection?.high <= (selection?.low ?? 0)) problem.textContent = "The band’s top must be above its bottom";
    const isUsable = !problem.textContent;
    label.disabled = !isUsable;
    search.disabled = !isUsable;
    clear.hidden = isUsable && !selection;
    return isUsable;
  }

  function show(selection) {
    for (const [name, input] of Object.entries(boxes)) {
      input.value = selection?.[name] ?? "";
      input.blur(); // or the next shortcut would be typed into it
    }
    check();
  }

  const stretch = () => ({ audio: file.id, file: file.file, ...read() });
  const findSimilar = () => go("search", { audio: file.id, ...read(), method: aptMethod(file, read()) });
  const problem = h("span.problem.grow", { role: "status" });
  const clear = button("Clear", () => (show(null), typed(null)), { kind: "quiet" });
  const label = button("Label", () => askForLabel([stretch()]), { icon: "tag", key: "l" });
  const search = button("Find similar", findSimilar, { icon: "search", key: "s", kind: "primary" });
  const element = h(
    ".selection-bar",
    { oninput: () => typed(check() ? read() : null) },
    field("Seconds", boxes.start, "to", boxes.end),
    field("Hz", boxes.low, "to", boxes.high),
    clear,
    problem,
    !file.is_dropped && label,
    search,
  );
  return { element, show };
}
