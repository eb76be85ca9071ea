// The collection laid out by similarity, beside its clusters, its unusual segments and what is selected.

import { get, post } from "../lib/api.js";
import { button, debounced, fill, h, kbd, loading, note, select, switcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import * as labels from "../lib/labels.js";
import * as player from "../lib/player.js";
import { amend, remember } from "../lib/route.js";
import { changes, status } from "../lib/status.js";
import { cards, fileName, thumbnail, whereabouts } from "../parts/cards.js";
import { distinct } from "../parts/colours.js";
import { askForLabel, MOST_REVIEWED, review } from "../parts/labelling.js";
import { colourBy, swatch } from "../parts/legend.js";
import { Scatter } from "../parts/scatter.js";
import { untilIndexed } from "../parts/waiting.js";

const PAGE = 24;

export async function map(root, values, signal) {
  await untilIndexed(root, signal);
  fill(root, loading("Laying out the map"));
  const found = await get("map", { method: values.method, shift: values.shift, clusters: values.clusters }, signal);
  const segmentsAt = (points) => post(`map/${found.key}/segments`, { points }, signal);
  const [x, y] = [found.x, found.y].map((each) => new Float32Array(each).map((value) => value / found.grid));
  const tip = tooltip(segmentsAt, signal);
  const noteView = debounced(
    ({ x, y, zoom }) => remember({ x: x.toFixed(4), y: y.toFixed(4), zoom: zoom.toFixed(2) }),
    300,
    signal,
  );
  const view = values.zoom > 0 ? { x: values.x ?? 0.5, y: values.y ?? 0.5, zoom: values.zoom } : {};
  const scatter = new Scatter(x, y, view, { pick, select: choose, hover: tip.show, move: noteView }, signal);
  const panel = sidePanel(found, scatter, segmentsAt, choose, values.tab, signal);
  const legend = h(".legend");
  let by = values.colour ?? "cluster";
  let isInUse = false;

  function choose(points) {
    scatter.selected = points.length > 1 ? new Uint8Array(x.length) : null;
    if (scatter.selected) points.forEach((point) => (scatter.selected[point] = 1));
    return panel.showSelection(points);
  }

  async function pick(point) {
    player.stop();
    await choose(point === null ? [] : [point]);
    if (point !== null) panel.element.querySelector(".face")?.click();
  }

  async function colour(wanted) {
    by = wanted;
    const groups = await get(`map/${found.key}/groups`, { by }, signal);
    if (by === wanted) fill(legend, colourBy(scatter, by, groups, choose));
    legend.hidden = by === "cluster";
  }

  const lasso = button("Select", () => lasso.setAttribute("aria-pressed", (scatter.isLassoing = !scatter.isLassoing)), {
    icon: "lasso",
    "aria-pressed": false,
    title: "Draw around segments (or hold Shift)",
  });
  const update = button("Add new recordings to the map", () => (remember(fresh), dispatchEvent(new Event("redraw"))), {
    icon: "refresh",
    kind: "primary",
    hidden: true,
  });
  const fresh = { x: null, y: null, zoom: null };
  const colourings = [
    ["cluster", "Cluster"],
    ["label", "Label"],
    status.folders.length > 0 && ["folder", "Folder"],
    status.sites.length > 0 && ["site", "Site"],
    status.days && ["hour", "Time of day"],
  ];
  const bands = found.shifts.map((shift) => [
    shift,
    shift === 1 ? "Audible sound" : shift > 16 ? "High ultrasound" : "Ultrasound",
  ]);
  const toolbar = h(
    ".toolbar",
    {},
    select("Colour", colourings.filter(Boolean), by, (value) => (remember({ colour: value }), colour(value))),
    select("Method", status.methods, values.method ?? "scene", (method) => amend({ method, ...fresh })),
    bands.length > 1 && select("Band", bands, found.shift, (shift) => amend({ shift, ...fresh })),
    h(".grow"),
    lasso,
    h(
      ".joined",
      {},
      button("Zoom out", () => scatter.zoom(1 / 1.5), { icon: "minus", key: "-", bare: true }),
      button("Zoom in", () => scatter.zoom(1.5), { icon: "plus", key: "+", bare: true }),
      button("Show all", () => scatter.moveTo({ x: 0.5, y: 0.5, zoom: 1 }), { icon: "fit", key: "0", bare: true }),
    ),
  );
  const hint = h(
    "p.hint",
    {},
    `${counted(x.length, "segment")}; alike ones lie close. Click to hear, scroll to zoom, `,
    kbd("Shift"),
    " and drag to select.",
  );
  await colour(by);
  fill(
    root,
    h(".stage", {}, toolbar, h(".canvas", {}, scatter.element, h(".update", {}, update), tip.element), legend, hint),
    panel.element,
  );

  // While indexing goes on, the map is not moved under the user's hands.
  function checkAge() {
    update.hidden = status.revision === found.revision;
    const isFarBehind = !status.indexing.running || status.segments > 3 * x.length;
    if (!update.hidden && isFarBehind && !isInUse) update.click();
  }
  for (const type of ["pointerdown", "keydown", "wheel"])
    root.addEventListener(type, () => (isInUse = true), { passive: true });
  changes.addEventListener("change", checkAge, { signal });
  if (status.revision > found.revision) checkAge();
  addEventListener("theme", () => scatter.draw(), { signal });
  labels.onChange(() => by === "label" && colour(by), signal);
}

function tooltip(segmentsAt, signal) {
  const element = h(".tip.floating", { hidden: true });
  let hovered = null;
  const load = debounced(
    async (point) => {
      const [segment] = point === null ? [] : await segmentsAt([point]);
      if (!segment || point !== hovered) return;
      fill(
        element,
        h(".face", {}, thumbnail(segment)),
        h(".file", {}, fileName(segment.file)),
        h(".where", {}, whereabouts(segment)),
      ).hidden = false;
      player.prepare(segment);
    },
    70,
    signal,
  );

  function show(point, event) {
    if (event) {
      const { offsetX: x, offsetY: y, target } = event;
      target.classList.toggle("pointing", point !== null);
      element.style.left = `${x + 250 > target.clientWidth ? x - 240 : x + 16}px`;
      element.style.top = `${y + 160 > target.clientHeight ? y - 146 : y + 16}px`;
    }
    if (point === hovered) return;
    [hovered, element.hidden] = [point, true];
    load(point);
  }
  return { element, show };
}

function sidePanel(found, scatter, segmentsAt, choose, firstTab, signal) {
  const [tabs, body] = [h("header"), h(".scroll")];
  let selection = [];
  let shown = new AbortController();
  let home = firstTab === "unusual" ? firstTab : "clusters";

  function ringing(list, segments, usual) {
    const ring = (points) => ((scatter.rings = points), scatter.draw());
    [...list.children].forEach((card, at) => {
      for (const type of ["pointerenter", "focusin"]) card.addEventListener(type, () => ring([segments[at].point]));
      card.addEventListener("pointerleave", () => ring(usual));
    });
    ring(usual);
    return list;
  }

  async function selectCluster({ cluster }) {
    const { values } = await get(`map/${found.key}/groups`, { by: "cluster" }, signal);
    choose([...values.keys()].filter((point) => values[point] === cluster - 1));
  }

  const TABS = {
    clusters(until) {
      const heading = (each) => [
        swatch(distinct(each.cluster - 1)),
        h("b.grow", {}, `Cluster ${each.cluster}`),
        button(counted(each.segments, "segment"), () => selectCluster(each), { kind: "link", title: "Select them" }),
      ];
      return [
        note("Groups that sound alike, each with its most typical segment."),
        ringing(
          cards(found.clusters, until, (each) => ({ heading: heading(each) })),
          found.clusters,
          [],
        ),
      ];
    },
    unusual(until) {
      const list = cards(found.unusual, until, (_, at) => ({ badge: String(at + 1) }));
      const text = found.unusual.length
        ? "The segments that are least like any other, ringed on the map."
        : "No segment differs from the others.";
      return [
        note(text),
        ringing(
          list,
          found.unusual,
          found.unusual.map(({ point }) => point),
        ),
      ];
    },
    async selection(until) {
      if (!selection.length) return note("Click a point to hear it, or draw around several to list or label them.");
      const order = evenlyFirst(selection);
      const [lists, more] = [h("div"), button("Show more", addPage)];
      async function addPage() {
        const points = order.slice(lists.children.length * PAGE).slice(0, PAGE);
        more.hidden = true;
        const segments = (await segmentsAt(points)).map((each, at) => ({ ...each, point: points[at] }));
        lists.append(ringing(cards(segments, until), segments, selection.length === 1 ? selection : []));
        more.hidden = lists.children.length * PAGE >= order.length;
      }
      await addPage();
      const count = h(
        ".row",
        {},
        h("h3.grow", {}, counted(selection.length, "segment")),
        button("Clear", () => choose([]), { kind: "link" }),
      );
      const actions = h(
        ".row",
        {},
        button(
          "Label all",
          () => askForLabel(post(`map/${found.key}/segments`, { points: selection }), selection.length),
          { icon: "tag", kind: "primary", key: "l" },
        ),
        button("One by one", async () => review(await segmentsAt(order.slice(0, MOST_REVIEWED)))),
      );
      return [selection.length > 1 && [count, actions], lists, more];
    },
  };

  async function open(tab) {
    shown.abort();
    const own = (shown = new AbortController());
    const hadFocus = tabs.contains(document.activeElement);
    if (tab !== "selection" && tab !== home) remember({ tab: (home = tab) });
    fill(
      tabs,
      switcher(
        "List",
        [
          ["clusters", "Clusters"],
          ["unusual", "Unusual"],
          ["selection", "Selected"],
        ],
        tab,
        open,
      ),
    );
    if (hadFocus) tabs.querySelector("[aria-pressed=true]").focus();
    const content = await TABS[tab](AbortSignal.any([signal, own.signal]));
    if (own === shown) fill(body, content).scrollTop = 0;
  }

  open(home);
  return {
    element: h("aside.panel", {}, tabs, body),
    showSelection: (points) => open((selection = points).length ? "selection" : home),
  };
}

/** The same points, with every page drawn from all over the list, so that the first is not all from one file. */
function evenlyFirst(points) {
  const pages = Math.ceil(points.length / PAGE);
  return [...points.keys()].sort((a, b) => (a % pages) - (b % pages) || a - b).map((at) => points[at]);
}
