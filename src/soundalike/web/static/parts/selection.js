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

/** The selection is shown as numbers that can be typed. Without one, the whole file is meant. */
export function selectionControls(file, chosen, choose) {
  let selection = chosen;
  const stretch = () => ({ audio: file.id, ...selection });
  const input = (name, text, most) => {
    const box = h("input", {
      type: "number",
      min: 0,
      max: most,
      step: "any",
      value: selection?.[name] ?? "",
      "aria-label": text,
      placeholder: String(name === "end" || name === "high" ? +most.toFixed(2) : 0),
    });
    box.oninput = () => {
      selection = {
        start: 0,
        end: file.seconds,
        ...selection,
        [name]: box.value === "" ? undefined : clamp(+box.value, 0, most),
      };
      selection = {
        ...selection,
        start: selection.start ?? 0,
        end: selection.end ?? file.seconds,
        high: selection.high ?? (selection.low && file.rate / 2),
      };
      choose(selection);
    };
    return box;
  };
  return [
    field(
      "Seconds",
      input("start", "Start in seconds", file.seconds),
      "to",
      input("end", "End in seconds", file.seconds),
    ),
    field(
      "Hz",
      input("low", "Lowest frequency", file.rate / 2),
      "to",
      input("high", "Highest frequency", file.rate / 2),
    ),
    chosen && button("Clear", () => choose(null), { kind: "quiet" }),
    h(".grow"),
    !file.is_dropped && button("Label", () => askForLabel([stretch()]), { icon: "tag", key: "l" }),
    button("Find similar", () => go("search", { ...stretch(), method: aptMethod(file, selection) }), {
      icon: "search",
      key: "s",
      kind: "primary",
    }),
  ];
}
