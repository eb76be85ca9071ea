// Label segments one after another from the keyboard, and review what a classifier suggests.

import { get } from "../lib/api.js";
import { button, fill, h, kbd, loading, note, switcher } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import { go } from "../lib/route.js";
import { classifierSection } from "../parts/classifier.js";
import { Desk } from "../parts/desk.js";
import { chosenForReview, exportMenu, nameForm } from "../parts/labelling.js";
import { untilIndexed } from "../parts/waiting.js";

const BATCH = 40;

const SOURCES = {
  unlabelled: ["Unlabelled", (signal) => get("labels/queue", { k: BATCH }, signal)],
  uncertain: ["Least certain", (signal) => get("model/suggestions", { k: BATCH }, signal)],
  certain: ["Most certain", (signal) => get("model/suggestions", { k: BATCH, certain: 1 }, signal)],
  chosen: ["Chosen", chosenForReview],
  labelled: ["Labelled", (signal) => get("labels", { k: 200 }, signal)],
};

export async function label(root, values, signal) {
  await untilIndexed(root, signal);
  fill(root, loading("Choosing segments"));
  const model = await get("model", {}, signal);
  const offered = [
    "unlabelled",
    ...(model ? ["uncertain", "certain"] : []),
    ...(chosenForReview().length ? ["chosen"] : []),
    "labelled",
  ];
  const source = offered.includes(values.source) ? values.source : "unlabelled";
  const queue = await SOURCES[source][1](signal);
  const desk = new Desk(queue, source, signal);
  const tabs = switcher(
    "Segments",
    offered.map((each) => [each, SOURCES[each][0]]),
    source,
    (each) => go("label", { source: each }),
  );
  const undo = button("Undo", labels.undo, { icon: "undo", key: "u", bare: true });
  fill(
    root,
    h(
      ".stage",
      {},
      h(".row.heading", {}, h("h1", {}, "Label"), tabs, h(".grow"), undo, exportMenu("labels/export")),
      desk.element,
      desk.film,
    ),
    await sidePanel(desk, model, signal),
  );
  await desk.moveTo(0, false);
}

async function sidePanel(desk, model, signal) {
  const palette = h(".palette");
  const classifier = classifierSection(model, signal);
  const form = nameForm("New label", (name) => (form[0].blur(), desk.give(name)));
  let names = [];

  async function update() {
    const { stored, folder } = await labels.names(signal);
    names = stored.map(({ name }) => name);
    const entry = ({ name, count }, at) =>
      h(
        "button.entry",
        { type: "button", onclick: ({ shiftKey }) => desk.give(name, { stay: shiftKey }) },
        at < 10 ? kbd(String((at + 1) % 10)) : h("kbd.none"),
        h("span", {}, name),
        model?.recall &&
          Object.hasOwn(model.recall, name) &&
          h(
            "small",
            { title: "Share of its held-out examples that the classifier found" },
            percent(model.recall[name]),
          ),
        h("small.count", {}, number(count)),
      );
    const own = folder.reduce((sum, { count }) => sum + count, 0);
    fill(
      palette,
      stored.map(entry),
      !stored.length && note("Type a name for what you hear. Each name then gets a number key."),
      own > 0 && [
        note(`The folder has ${counted(own, "label")} of its own, from its table or subfolders.`),
        button("Use those", labels.adoptFolder),
      ],
    );
    classifier.setClasses(stored.filter(({ count }) => count).length);
  }

  addEventListener(
    "keydown",
    (event) => {
      const name = names[(+event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] + 9) % 10];
      const isPlain = !(
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        event.repeat ||
        event.target.closest("input, dialog")
      );
      if (name !== undefined && isPlain) desk.give(name, { stay: event.shiftKey && !/\d/.test(event.key) });
    },
    { signal },
  );
  labels.onChange(update, signal);
  await update();
  const type = button("Type a label", () => form[0].focus(), { key: "l", hidden: true });
  return h(
    "aside.panel",
    {},
    h(".scroll", {}, h("section", {}, h("h3", {}, "Labels"), palette, form, type), classifier.element),
  );
}
