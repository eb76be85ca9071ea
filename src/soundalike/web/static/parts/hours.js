// Counts by day and by hour, as a grid of cells under a bar for each hour.

import { clamp, h } from "../lib/dom.js";
import { counted, day, number, percent, two } from "../lib/format.js";
import { arrowsMove } from "../lib/keys.js";

const HOURS = [...Array(24).keys()];

/** With `isEffort`, the counts are of what was recorded, not of matches. `list` gets a pressed cell and its time. */
export function hourGrid(hours, isEffort, list) {
  const days = Map.groupBy(hours, (each) => each.day);
  const sum = (cells, name) => cells.reduce((total, each) => total + each[name], 0);
  const totals = HOURS.map((hour) => hours.filter((each) => each.hour === hour)).map((cells, hour) => ({
    hour,
    segments: sum(cells, "segments"),
    matches: sum(cells, "matches"),
  }));
  const most = (cells) => cells.reduce((top, each) => Math.max(top, each.matches), 1);
  const [mostInCell, mostInHour] = [most(hours), most(totals)];

  function cell(kind, counts, share, ...content) {
    const { day: date, hour, segments, matches } = counts;
    const amount = isEffort
      ? counted(segments, "segment")
      : `${number(matches)} of ${counted(segments, "segment")} (${percent(matches / segments)})`;
    const text = `${date ? day(date) : "Every day"}, ${two(hour)}:00: ${amount}`;
    const own = h(
      `button.cell.${kind}`,
      {
        type: "button",
        title: text,
        "aria-label": text,
        tabIndex: -1,
        style: { "--share": share },
        onclick: () => list(own, { day: date, hour }),
      },
      content,
    );
    own.classList.toggle("strong", share > 0.7 && !isEffort);
    return own;
  }

  const bars = totals.map((each) =>
    each.segments
      ? cell(
          "total",
          each,
          each.matches / mostInHour,
          h("small", {}, each.matches > 0 && number(each.matches)),
          h("span"),
        )
      : h("span"),
  );
  const height = days.size <= 14 ? 34 : clamp(Math.floor(400 / days.size), 3, 18);
  const isNamed = (at) => height >= 14 || at % Math.ceil(28 / height) === 0;
  const rows = [...days].map(([date, cells], at, all) => {
    const byHour = new Map(cells.map((each) => [each.hour, each]));
    const skipped = at ? Math.round((Date.parse(date) - Date.parse(all[at - 1][0])) / 864e5) - 1 : 0;
    const square = (each) =>
      each
        ? cell(
            "hour",
            each,
            each.matches && (isEffort ? 0.5 : 1) * (0.15 + (0.85 * each.matches) / mostInCell),
            days.size <= 14 && each.matches > 0 && number(each.matches),
          )
        : h("span.unrecorded");
    return [
      skipped > 0 && h(".gap", {}, `${counted(skipped, "day")} without recordings`),
      h(
        ".day",
        {},
        h("span.where", {}, isNamed(at) && day(date)),
        HOURS.map((hour) => square(byHour.get(hour))),
      ),
    ];
  });
  const table = h(
    `.calendar${days.size > 14 ? ".dense" : ""}`,
    { style: { "--row": `${height}px` } },
    h(".day.totals", {}, h("span.where", {}, "All days"), bars),
    h(
      ".day.hours",
      {},
      h("span"),
      HOURS.map((hour) => h("small", {}, two(hour))),
    ),
    h(".days", {}, rows),
  );
  table.classList.toggle("effort", isEffort);
  table.querySelector(".cell").tabIndex = 0;
  const key = h(
    ".row.key",
    {},
    h("span.unrecorded"),
    "Not recorded",
    !isEffort && [
      h("span.hour", { style: { "--share": 0 } }),
      "No match",
      h("span.hour", { style: { "--share": 1 } }),
      counted(mostInCell, "match", "matches"),
    ],
    h(".grow"),
    "Hours are on the recorders’ local clocks",
  );
  return [arrowsMove(table, ".cell"), key];
}
