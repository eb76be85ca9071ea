// Labels: every change is stored at once, and can be undone.

import { get, post } from "./api.js";
import { button, toast } from "./dom.js";
import { counted } from "./format.js";
import { spanOf } from "./route.js";

const changes = new EventTarget();
const history = [];
const renumbered = new Map(); // a label that undo puts back gets a new id
const known = new Set(); // a name keeps its place, and so its number key, even when its last label goes
let turn = Promise.resolve();

/** Run changes one after another, however fast the keys are pressed. */
function inTurn(work) {
  const result = turn.then(work).finally(() => changes.dispatchEvent(new Event("change")));
  turn = result.catch(() => {});
  return result;
}

export function onChange(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

export async function names(signal) {
  const { stored, folder } = await get("labels/names", {}, signal);
  stored.forEach(({ name }) => known.add(name));
  const counts = new Map(stored.map(({ name, count }) => [name, count]));
  return { stored: [...known].map((name) => ({ name, count: counts.get(name) ?? 0 })), folder };
}

/** Those of `names` that some segment has. */
export const inUse = ({ stored, folder }) =>
  [...stored, ...folder].filter(({ count }) => count).map(({ name }) => name);

export const find = (segments, signal) =>
  post("labels/find", { audio: [...new Set(segments.map((each) => each.audio))] }, signal);

export const overlaps = (label, { audio, start, end }) =>
  label.audio === audio &&
  (label.start === null || (label.start < (end ?? Infinity) && label.end > start) || label.start === start);

export const isOfSpan = (label, { audio, start, end, is_whole }) =>
  label.audio === audio && ((label.start === start && label.end === end) || (label.is_whole && is_whole));

async function change(body, describe) {
  const done = await post("labels", body);
  const isChange = done.added.length + done.removed.length > 0;
  if (isChange) history.push(done);
  toast(isChange ? describe(done) : "Nothing had to change.", isChange && button("Undo", undo, { kind: "quiet" }));
}

/** Give segments a label. With `replace`, it takes the place of others on exactly the same spans. */
export const add = (segments, label, { replace = false } = {}) =>
  inTurn(async () => {
    const earlier = replace ? await find(segments) : [];
    const others = earlier.filter(
      (each) => each.label !== label && segments.some((segment) => isOfSpan(each, segment)),
    );
    const lacking = segments.filter(
      (segment) => !earlier.some((each) => each.label === label && isOfSpan(each, segment)),
    );
    const body = { add: lacking.map((each) => ({ ...spanOf(each), label })), remove: others.map((each) => each.id) };
    await change(body, () => `Labelled ${counted(segments.length, "segment")} “${label}”.`);
  });

export const remove = (labels) =>
  inTurn(() =>
    change({ remove: labels.map((each) => each.id) }, ({ removed }) => `Removed ${counted(removed.length, "label")}.`),
  );

export const adoptFolder = () =>
  inTurn(() => change({ from_folder: 1 }, ({ added }) => `Stored ${counted(added.length, "label")}.`));

const latestId = (id) => (renumbered.has(id) ? latestId(renumbered.get(id)) : id);

/** Take back the last change. */
export const undo = () =>
  inTurn(async () => {
    const last = history.at(-1);
    if (!last) return toast("There is nothing to undo.");
    const { added } = await post("labels", { add: last.removed, remove: last.added.map((each) => latestId(each.id)) });
    history.pop();
    const identity = (each) => JSON.stringify([each.label, spanOf(each)]);
    const ids = new Map(added.map((each) => [identity(each), each.id]));
    last.removed.forEach((old) => ids.has(identity(old)) && renumbered.set(old.id, ids.get(identity(old))));
    toast("Undone.");
    changes.dispatchEvent(new CustomEvent("undo", { detail: [...last.added, ...last.removed] }));
  });

export function onUndo(listener, signal) {
  changes.addEventListener("undo", ({ detail }) => listener(detail), { signal });
}

/** Call `show` with the labels in the segments' recordings, now and after every change. */
export function watch(segments, signal, show) {
  let latest = 0;
  const update = async () => {
    const own = ++latest;
    const labels = await find(segments, signal);
    if (own === latest) show(labels);
  };
  onChange(update, signal);
  return update();
}
