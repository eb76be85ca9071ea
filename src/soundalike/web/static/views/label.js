// Label segments one after another from the keyboard, and review what a classifier suggests.

import { get } from "../lib/api.js";
import { button, empty, fill, h, kbd, loading, note, switcher } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import * as player from "../lib/player.js";
import { go, link, spanOf } from "../lib/route.js";
import { completed } from "../lib/status.js";
import { fileName, recordingLink, thumbnail, whereabouts } from "../parts/cards.js";
import { classifierSection } from "../parts/classifier.js";
import { chosenForReview, exportMenu, labelChip, nameForm } from "../parts/labelling.js";
import { playButton } from "../parts/playing.js";
import { Sonogram } from "../parts/sonogram.js";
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

/** The segment in hand, and the queue around it. */
class Desk {
  at = 0;
  stored = [];
  #shown = new AbortController();

  constructor(queue, source, signal) {
    Object.assign(this, { queue, source, signal, element: h(".sheet.desk"), chips: h(".row.wrap.grow") });
    const frame = (segment, at) =>
      h(
        "button.face",
        { type: "button", tabIndex: -1, title: segment.file, onclick: () => this.moveTo(at) },
        thumbnail(segment, { width: 160, height: 64 }),
        h("span.chips"),
      );
    this.film = h(".film", {}, queue.map(frame));
    labels.watch(queue, signal, (found) => ((this.stored = found), this.#showLabels()));
    labels.onUndo((touched) => {
      const at = queue.findIndex((segment) => touched.some((each) => labels.isOfSpan(each, segment)));
      if (at >= 0) this.moveTo(at);
    }, signal);
  }

  get segment() {
    return this.queue[this.at];
  }

  give(name, { stay = false } = {}) {
    if (!this.segment) return;
    labels.add([this.segment], name, { replace: !stay });
    if (!stay) this.moveTo(this.at + 1);
  }

  async moveTo(at, isHeard = true) {
    this.#shown.abort();
    player.stop();
    const signal = AbortSignal.any([this.signal, (this.#shown = new AbortController()).signal]);
    this.at = at;
    [...this.film.children].forEach((frame, position) => (frame.ariaCurrent = position === at ? "true" : null));
    this.film.children[at]?.scrollIntoView({ inline: "center", block: "nearest" });
    if (!this.segment) return fill(this.element, this.#ending());
    const { segment } = this;
    const whole = await completed(segment).catch((error) => error);
    if (signal.aborted) return;
    const step = (text, name, key, by) =>
      button(text, () => this.moveTo(this.at + by), { icon: name, key, bare: true, disabled: at + by < 0 });
    const steps = h(".joined", {}, step("Back", "left", "ArrowLeft", -1), step("Skip", "right", "ArrowRight", 1));
    if (whole instanceof Error)
      return fill(
        this.element,
        empty("warning", "This one cannot be opened", `${segment.file}: ${whole.message}`, steps),
      );
    const clip = { ...whole, end: Math.max(whole.end, whole.start + 0.1), shift: segment.shift };
    const sonogram = new Sonogram(clip, signal);
    const play = playButton(
      () => clip,
      (time) => sonogram.follow(time),
      { key: "Space" },
    );
    sonogram.plot.onclick = (event) => play.play({ start: sonogram.at(event).time });
    const name = h(
      ".grow",
      {},
      h(
        "a.file",
        { href: recordingLink(segment), title: segment.file, "aria-keyshortcuts": "o" },
        fileName(segment.file),
      ),
      h(".where", {}, whereabouts(segment)),
    );
    const accept = button("Accept", () => this.give(this.segment.label), { key: "Enter", kind: "primary" });
    accept.append(kbd("Enter"));
    const suggestion =
      "probability" in segment &&
      h(
        ".row.suggestion",
        {},
        h("span.where", {}, "Suggested"),
        h("b", {}, segment.label),
        h("span.where", {}, percent(segment.probability)),
        accept,
      );
    fill(
      this.element,
      h(
        ".toolbar",
        {},
        play,
        name,
        button("Find similar", link("search", spanOf(segment)), { icon: "search", key: "s", bare: true }),
        h("span.where.place", {}, `${at + 1} of ${number(this.queue.length)}`),
        steps,
      ),
      sonogram.element,
      h(".selection-bar", {}, this.chips, suggestion),
    );
    this.#showLabels();
    if (isHeard) play.play();
    if (this.queue[at + 1]?.end) player.prepare(this.queue[at + 1]);
  }

  #showLabels() {
    const of = (segment) => this.stored.filter((each) => labels.overlaps(each, segment));
    this.queue.forEach((segment, at) =>
      fill(
        this.film.children[at].lastChild,
        of(segment)
          .slice(0, 1)
          .map((each) => h("span.chip", {}, each.label)),
      ),
    );
    const own = this.segment ? of(this.segment) : [];
    const clear = button("Remove", () => labels.remove(own.filter((each) => labels.isOfSpan(each, this.segment))), {
      key: "x",
      hidden: true,
    });
    fill(
      this.chips,
      own.length
        ? [own.slice(0, 12).map((each) => labelChip(each)), clear]
        : note("No label yet. Press a number, or ", kbd("L"), " to type one."),
    );
  }

  #ending() {
    const again = button("Next batch", () => dispatchEvent(new Event("redraw")), { kind: "primary" });
    const back = this.queue.length > 0 && button("Back", () => this.moveTo(this.at - 1), { key: "ArrowLeft" });
    if (!this.queue.length && this.source === "labelled")
      return empty("tag", "No labels yet", "Those that you give are listed here, the newest first.");
    if (!this.queue.length)
      return empty(
        "check",
        "Everything has a label",
        "Check them under “Labelled”, train a classifier, or export them.",
      );
    const text = this.source.endsWith("certain")
      ? "Train again, and the classifier learns from what you have just told it."
      : "Your labels are stored in the index.";
    return empty("check", "That was the last of these", text, back, this.source === "unlabelled" && again);
  }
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
