// The segment that is being labelled, and the queue around it.

import { button, empty, fill, h, kbd, note } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import * as player from "../lib/player.js";
import { link, redraw, spanOf } from "../lib/route.js";
import { completed } from "../lib/status.js";
import { fileLink, thumbnail, whereabouts } from "./cards.js";
import { labelChip } from "./labelling.js";
import { playButton } from "./playing.js";
import { Sonogram } from "./sonogram.js";

export class Desk {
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
    const name = h(".grow", {}, fileLink(segment), h(".where", {}, whereabouts(segment)));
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
    const again = button("Next batch", redraw, { kind: "primary" });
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
