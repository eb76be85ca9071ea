// Train a classifier from the stored labels, and say how well it does.

import { download, post } from "../lib/api.js";
import { button, fill, h, note } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { go, redraw } from "../lib/route.js";

function report({ accuracy, notices }) {
  const score =
    accuracy === null
      ? note("Too few examples to test it yet.")
      : h("p.score", {}, h("b", {}, percent(accuracy)), " right on held-out labels");
  return [score, notices.slice(0, 3).map((text) => note(text))];
}

/** `model` is the last one trained, or null. `setClasses` says how many labels have examples. */
export function classifierSection(model, signal) {
  const about = h(
    "div",
    {},
    model ? report(model) : note("It learns from your labels, then suggests one for every other segment."),
  );

  async function train() {
    start.disabled = true;
    fill(about, h(".row", { role: "status" }, h(".spinner"), note("Training")));
    try {
      await post("model", {}, signal);
      const before = location.hash;
      go("label", { source: "uncertain" });
      if (location.hash === before) redraw();
    } catch (error) {
      start.disabled = false;
      fill(about, h("p.problem", { role: "alert" }, error.message));
    }
  }

  const start = button(model ? "Train again" : "Train", train, { kind: "primary", key: "t" });
  const need = h("span.where", {}, "needs two different labels");
  const element = h(
    "section",
    {},
    h("h3", {}, "Classifier"),
    about,
    h(".row", {}, start, need, model && button("Save", () => download("model/file"), { icon: "download" })),
  );
  return { element, setClasses: (count) => (start.disabled = !(need.hidden = count > 1)) };
}
