// The controls that say where and when a search looks.

import { button, h, idOf, note, select } from "../lib/dom.js";
import { two } from "../lib/format.js";
import { inUse } from "../lib/labels.js";
import { amend } from "../lib/route.js";
import { FILTERS, NO_FILTERS } from "../lib/searching.js";
import { status, untimedNotice } from "../lib/status.js";

export function filters(asked, query, labelNames) {
  const menu = (text, name, options) =>
    options.length > 0 && select(text, [["", "Any"], ...options], asked[name], (value) => amend({ [name]: value }));
  const own = h("input", {
    type: "checkbox",
    id: "own",
    checked: +asked.self === 1,
    onchange: () => amend({ self: +own.checked }),
  });
  const isFiltered = FILTERS.some((name) => asked[name]);
  return h(
    "section.filters",
    {},
    h(
      ".row",
      {},
      h("h3.grow", {}, "Look only in"),
      isFiltered && button("Clear", () => amend(NO_FILTERS), { kind: "link" }),
    ),
    menu("Folder", "folder", status.folders),
    menu("Site", "site", status.sites),
    menu("Label", "label", inUse(labelNames)),
    status.days && hourRange(asked.hours),
    status.days && status.days[0] !== status.days[1] && dayRange(asked.date),
    (asked.date || asked.hours) && untimedNotice() && note(untimedNotice()),
    !query.is_dropped && h("label.check", {}, own, "Include the query’s recording"),
  );
}

function hourRange(given) {
  const ends = (given ?? "0-24").split("-").map((each) => parseInt(each));
  const menus = ["From", "To"].map((end, at) => {
    const options = Array.from({ length: 24 }, (_, hour) =>
      h("option", { value: hour + at, selected: hour + at === ends[at] }, `${two(hour + at)}:00`),
    );
    const onchange = () =>
      amend({
        hours: menus
          .map(({ value }) => value)
          .join("-")
          .replace(/^0-24$/, ""),
      });
    return h("select", { id: idOf(`${end} hour`), "aria-label": `${end} hour`, onchange }, options);
  });
  return h(".range", {}, h("span", {}, "Hours"), menus[0], "to", menus[1]);
}

function dayRange(given) {
  const [min, max] = status.days;
  const ends = given?.split("..") ?? status.days;
  const boxes = ["First", "Last"].map((end, at) => {
    // A browser reports a change at every digit, so a date counts once it lies among the recorded days.
    const onchange = () =>
      boxes.every(({ validity }) => validity.valid) && amend({ date: boxes.map(({ value }) => value).join("..") });
    return h("input", {
      type: "date",
      id: idOf(`${end} day`),
      min,
      max,
      value: ends[at] ?? ends[0],
      "aria-label": `${end} day`,
      onchange,
    });
  });
  return h(".range", {}, h("span", {}, "Days"), boxes);
}
