// What sounds like a query, with filters, and marks of right and wrong that refine it.

import { get } from "../lib/api.js";
import { button, empty, failure, fill, h, loading, note, select, switcher } from "../lib/dom.js";
import { band, counted } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import { amend, asWord, fromWord, link, spanOf } from "../lib/route.js";
import { NO_FILTERS, searchOf } from "../lib/searching.js";
import { completed, status, usualMethod } from "../lib/status.js";
import { card, cards, playable } from "../parts/cards.js";
import { fileButton } from "../parts/dropping.js";
import { filters } from "../parts/filters.js";
import { askForLabel, exportMenu, review } from "../parts/labelling.js";
import { untilIndexed } from "../parts/waiting.js";

const PAGE = 12;
const METHOD_NOTES = {
  scene: "Compares the whole sound of a place.",
  events: "Compares what stands out, whatever the background.",
};

export async function search(root, values, signal) {
  await untilIndexed(root, signal);
  if (!values.audio) return start(root, signal);
  const asked = { ...searchOf(values), k: values.k ?? PAGE };
  const searching = get("search", asked, signal).catch((error) => error);
  const query = await completed(values);
  const controls = h(".scroll", {}, queryControls(query, asked), examples(asked));
  const filtering = labels.names(signal).then((names) => controls.append(filters(asked, query, names)));
  const results = h(".results", {}, loading(values.high ? "Listening again in that band" : "Searching"));
  fill(root, h("aside.panel", {}, controls), results);
  const hits = await searching;
  if (hits instanceof Error) fill(results, failure(hits));
  else if (hits.length) showHits(results, hits, query, asked, signal);
  else {
    const wider = button("Search everything", () => amend({ ...NO_FILTERS, self: 1 }));
    fill(
      results,
      empty(
        "search",
        "No hits",
        "Nothing passes the filters. The query’s own recording is left out unless you include it, and ultrasound matches only ultrasound.",
        wider,
      ),
    );
  }
  await filtering;
}

async function start(root, signal) {
  const invitation = empty(
    "upload",
    "What are you listening for?",
    "Drop an audio file anywhere on this page, or drag over a stretch of any recording.",
    fileButton("Choose a file", { kind: "primary" }),
    button("Browse the recordings", link("recordings")),
  );
  const page = h(".page", {}, h(".invitation", {}, invitation));
  fill(root, page).classList.add("plain");
  const examples = await get("labels/queue", { k: 8 }, signal);
  const search = (each) => ({
    actions: button("Search with this", link("search", spanOf(each)), { kind: "link" }),
  });
  if (examples.length) page.append(h("h3", {}, "Or start from one of these"), cards(examples, signal, search));
}

function queryControls(query, asked) {
  const method = asked.method ?? usualMethod();
  const choose = (value) => amend({ method: value });
  const isShort = status.methods.join("").length < 26;
  return [
    h(
      "section",
      {},
      h(".row", {}, h("h3.grow", {}, "Query"), fileButton("Use a file", { kind: "link" })),
      card(query),
      query.high &&
        h(
          ".row",
          {},
          h("span.where.grow", {}, `Only ${band(query)}`),
          button("Clear", () => amend({ low: null, high: null }), { kind: "link" }),
        ),
    ),
    h(
      "section",
      {},
      h("h3", {}, "Method"),
      isShort
        ? switcher(
            "Method",
            status.methods.map((each) => [each, each]),
            method,
            choose,
          )
        : select("Method", status.methods, method, choose),
      METHOD_NOTES[method] && note(METHOD_NOTES[method]),
    ),
  ];
}

function examples(asked) {
  const list = h(".examples");
  const each = ["like", "unlike"].flatMap((kind) =>
    asked[kind].map(async (word) => {
      const forget = button(
        "Forget this mark",
        () => amend({ [kind]: asked[kind].filter((other) => other !== word) }),
        { icon: "cross", bare: true, kind: "quiet" },
      );
      return h(
        `.example.${kind}`,
        {},
        playable(await completed(fromWord(word)), h("span.badge", {}, kind === "like" ? "Right" : "Wrong")),
        forget,
      );
    }),
  );
  Promise.all(each).then((items) => fill(list, items));
  const clear = button("Clear", () => amend({ like: null, unlike: null }), { kind: "link" });
  return each.length > 0 && h("section", {}, h(".row", {}, h("h3.grow", {}, "Your marks"), clear), list);
}

function showHits(results, hits, query, asked, signal) {
  const marks = new Map(["like", "unlike"].flatMap((kind) => asked[kind].map((word) => [word, kind])));
  const marked = (kind) => [...marks.keys()].filter((word) => marks.get(word) === kind);
  const refine = button("Refine", () => amend({ like: marked("like"), unlike: marked("unlike") }), {
    icon: "refresh",
    kind: "primary",
    key: "r",
  });
  const segmentOf = (word) => hits.find((hit) => asWord(hit) === word) ?? fromWord(word);
  const labelRight = button("Label the right ones", () => askForLabel(marked("like").map(segmentOf)), { icon: "tag" });
  const hint = h("span.where.grow");
  const toggles = [];

  function update() {
    const isNew = ["like", "unlike"].some((kind) => String(marked(kind)) !== String(asked[kind]));
    [refine.disabled, labelRight.hidden] = [!isNew, !marked("like").length];
    hint.textContent = marks.size
      ? `${marked("like").length} right, ${marked("unlike").length} wrong`
      : "Mark some right or wrong, then refine.";
    toggles.forEach(([toggle, word, kind]) => toggle.setAttribute("aria-pressed", marks.get(word) === kind));
  }

  function actions(hit) {
    const word = asWord(hit);
    const toggle = (kind, text, name, key) => {
      const press = () => (marks.get(word) === kind ? marks.delete(word) : marks.set(word, kind), update());
      toggles.push([button(text, press, { icon: name, key, bare: true, kind }), word, kind]);
      return toggles.at(-1)[0];
    };
    const why = button("Why?", link("why", { ...asked, hit: word }), { kind: "quiet", key: "w" });
    return [
      h(".joined", {}, toggle("like", "Right", "check", "y"), toggle("unlike", "Wrong", "cross", "n")),
      why,
      h(".grow"),
    ];
  }

  const list = cards(hits, signal, (hit, at) => ({
    badge: [h("b", {}, String(at + 1)), h("span", { title: "Distance: lower is closer" }, hit.distance.toFixed(3))],
    actions: actions(hit),
  }));
  const more = () => (
    sessionStorage.setItem("scrolled", results.scrollTop),
    amend({ k: 2 * asked.k, like: marked("like"), unlike: marked("unlike") })
  );
  fill(
    results,
    h(
      ".row.heading",
      {},
      h("h1", {}, counted(hits.length, "hit")),
      hint,
      refine,
      labelRight,
      status.days && button("When?", link("calendar", searchOf(asked)), { icon: "calendar" }),
      exportMenu("search/export", asked),
    ),
    list,
    h(
      ".row.pages",
      {},
      hits.length === asked.k && button("More hits", more),
      button("Label them one by one", () => review(hits), { kind: "quiet" }),
    ),
  );
  results.scrollTop = sessionStorage.getItem("scrolled") ?? 0;
  sessionStorage.removeItem("scrolled");
  update();
}
