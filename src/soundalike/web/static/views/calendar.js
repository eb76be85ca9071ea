// When a query's matches, or a label, occur: by day and by hour.

import { get } from "../lib/api.js";
import { button, clamp, empty, fill, h, loading, note, select } from "../lib/dom.js";
import { counted, day, number, span, two } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import { amend, go, link } from "../lib/route.js";
import { searchOf } from "../lib/searching.js";
import { completed, status, untimedNotice } from "../lib/status.js";
import { cards } from "../parts/cards.js";
import { hourGrid } from "../parts/hours.js";
import { untilIndexed } from "../parts/waiting.js";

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
    ...labels.inUse(names).map((name) => [`=${name}`, `Label: ${name}`]),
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
          untimedNotice() && `. ${untimedNotice()}`,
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
          found.hours.length ? hourGrid(found.hours, isEffort, list) : note("Nothing with a time was recorded there."),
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
