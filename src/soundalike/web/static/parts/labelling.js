// Controls for labels and exports that several views share.

import { download } from "../lib/api.js";
import { button, dialog, fill, h, icon, toast } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import { go } from "../lib/route.js";

export const MOST_REVIEWED = 500;

/** A box for a label's name, which calls `choose` on Enter. */
export function nameForm(placeholder, choose, properties = {}) {
  const input = h("input.grow", {
    placeholder,
    maxLength: 200,
    autocomplete: "off",
    "aria-label": "Label name",
    ...properties,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const name = input.value.trim();
    input.value = "";
    if (name) choose(name);
  };
  return h("form.row", { onsubmit }, input, h("button.button", {}, "Add"));
}

/** `segments` are as for `labels.add`. */
export async function askForLabel(segments) {
  const choose = (name) => {
    box.close();
    labels.add(segments, name);
  };
  const known = h(".row.wrap");
  const form = nameForm("Name the sound", choose, { autofocus: true });
  const box = dialog(`Label ${counted(segments.length, "segment")}`, form, known);
  const { stored, folder } = await labels.names();
  const offer = () => {
    const typed = form[0].value.trim().toLowerCase();
    const matching = [...stored, ...folder].filter(({ name }) => name.toLowerCase().includes(typed));
    fill(
      known,
      matching.slice(0, 24).map(({ name }) => button(name, () => choose(name), { kind: "pill" })),
    );
  };
  form.oninput = offer;
  offer();
}

/** Go through segments one at a time in the Label view. */
export function review(segments) {
  sessionStorage.setItem("chosen", JSON.stringify(segments.slice(0, MOST_REVIEWED)));
  go("label", { source: "chosen" });
}

export const chosenForReview = () => JSON.parse(sessionStorage.getItem("chosen")) ?? [];

const FORMATS = { csv: "CSV table", raven: "Raven selection table", audacity: "Audacity labels", clips: "Audio clips" };

export function exportMenu(path, values = {}) {
  const save = (format) => {
    menu.open = false;
    if (format === "clips") toast("Cutting the clips…");
    return download(path, { ...values, format });
  };
  const items = Object.entries(FORMATS).map(([format, text]) => button(text, () => save(format), { kind: "quiet" }));
  const menu = h("details.menu", {}, h("summary.button", {}, icon("download"), "Export"), h("div", {}, items));
  menu.addEventListener(
    "focusout",
    ({ relatedTarget }) => relatedTarget && !menu.contains(relatedTarget) && (menu.open = false),
  );
  return menu;
}

export const labelChip = (label, ...more) =>
  h(
    "span.chip.removable",
    {},
    h("span", {}, label.label),
    more,
    button(`Remove ${label.label}`, () => labels.remove([label]), { icon: "cross", bare: true, kind: "quiet" }),
  );
