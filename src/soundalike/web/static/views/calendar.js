// When a query's matches, or a label, occur: by day and by hour.

import { get } from "../lib/api.js";
import { button, clamp, empty, fill, h, loading, note, select } from "../lib/dom.js";
import { counted, day, number, percent, span, two } from "../lib/format.js";
import { arrowsMove } from "../lib/keys.js";
import * as labels from "../lib/labels.js";
import { amend, go, link } from "../lib/route.js";
import { completed, status } from "../lib/status.js";
import { cards } from "../parts/cards.js";
import { untilIndexed } from "../parts/waiting.js";
import { searchOf } from "./search.js";

const HOURS = [...Array(24).keys()];
const COUNTS = [5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000];

export async function calendar(root, values, signal) {
  await untilIndexed(root, signal);
  if (!status.days) {
    return fill(
      root,
      empty(
        "calendar",
        "These recordings carry no times",
        "A calendar needs a time in each file’s metadata or name, such as 20190522_053000.wav.",
      ),
    );
  }
  fill(root, loading("Counting"));
  const k = values.k ?? COUNTS.findLast((each) => each <= clamp(status.segments / 8, 5, 500));
  const asked = values.audio
    ? { ...searchOf(values), self: 1, k }
    : { label: values.label, site: values.site, folder: values.folder };
  const [found, names, query] = await Promise.all([
    get("calendar", asked, signal),
    labels.names(signal),
    values.audio && completed(values),
  ]);
  const isEffort = !values.audio && !values.label;
  const listing = h("section");
  let latest;

  async function list(cell, when) {
    latest = when;
    root.querySelectorAll(".cell[aria-pressed]").forEach((each) => each.removeAttribute("aria-pressed"));
    cell.setAttribute("aria-pressed", true);
    const { matches } = await get("calendar", { ...asked, ...when }, signal);
    const title = `${when.day ? day(when.day) : "Every day"}, ${two(when.hour)}:00–${two(when.hour + 1)}:00`;
    if (latest === when)
      fill(listing, h("h3", {}, title), matches.length ? cards(matches, signal) : note("Recorded, but with no match."));
  }

  const subjects = [
    ["", "Everything recorded"],
    ...(query ? [["query", `Like ${query.file.split("/").at(-1)}, ${span(query)}`]] : []),
    ...[...names.stored, ...names.folder]
      .filter(({ count }) => count)
      .map(({ name }) => [`=${name}`, `Label: ${name}`]),
  ];
  const subject = select(
    "Show",
    subjects,
    query ? "query" : values.label && `=${values.label}`,
    (value) => value === "query" || go("calendar", { label: value.slice(1), site: values.site, folder: values.folder }),
  );
  const place = (text, name, all) =>
    all.length > 1 && select(text, [["", "All"], ...all], values[name], (value) => amend({ [name]: value }));
  const limits = query
    ? ["label", "date", "hours"].filter((name) => values[name]).map((name) => `${name} ${values[name]}`)
    : [];
  const counts = COUNTS.filter((each, at) => !at || COUNTS[at - 1] < status.segments).map((each) => [
    each,
    `${number(each)} nearest`,
  ]);
  const total = found.hours.reduce((sum, each) => sum + each.matches, 0);
  fill(
    root,
    h(
      ".page",
      {},
      h(
        ".row.heading",
        {},
        h("h1", {}, "Calendar"),
        h(
          "span.where.grow",
          {},
          counted(total, ...(isEffort ? ["segment"] : ["match", "matches"])),
          limits.length > 0 && `, only in ${limits.join(" and ")}`,
        ),
        query && button("Back to the hits", link("search", searchOf(values)), { icon: "search" }),
      ),
      h(
        ".sheet",
        {},
        h(
          ".toolbar",
          {},
          subject,
          query && select("Count the", counts, k, (value) => amend({ k: value })),
          place("Site", "site", status.sites),
          place("Folder", "folder", status.folders),
        ),
        h(
          ".padded",
          {},
          found.hours.length ? grid(found.hours, isEffort, list) : note("Nothing with a time was recorded there."),
        ),
      ),
      listing,
    ),
  );
  if (found.farthest.length) {
    fill(
      listing,
      h("h3", {}, "The weakest matches that are counted"),
      note("If these sound wrong, count fewer; if they sound right, count more."),
      cards(found.farthest, signal, (hit) => ({ badge: hit.distance.toFixed(3) })),
    );
  } else
    fill(
      listing,
      note(
        "Choose an hour to hear it.",
        isEffort && " To see when a sound occurs, pick a label above, or search for it and press “When?”.",
      ),
    );
}

function grid(hours, isEffort, list) {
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
