// What surrounds every view: the folder's summary, the progress of indexing, the theme and the list of keys.

import { button, dialog, fill, h, icon, kbd } from "../lib/dom.js";
import { counted, duration, joined, percent } from "../lib/format.js";
import { link } from "../lib/route.js";
import { changes, status } from "../lib/status.js";
import { setIndexing } from "./waiting.js";

const KEYS = {
  Anywhere: [
    ["?", "This list"],
    ["U", "Undo a change of labels"],
    ["Esc", "Stop the sound, or leave a box"],
  ],
  "On a card": [
    ["← → ↑ ↓", "Move between cards"],
    ["Space", "Play"],
    ["S", "Find similar"],
    ["L", "Label"],
    ["O", "Open the recording"],
    ["Y N", "Mark a hit right or wrong"],
    ["W", "Why it matched"],
    ["R", "Search again with the marks"],
  ],
  Map: [
    ["← → ↑ ↓", "Pan"],
    ["+ − 0", "Zoom in, out, to fit"],
    ["Enter", "Play what is in the centre"],
    ["Shift", "Hold, and drag to select"],
  ],
  Recording: [
    ["Space", "Play"],
    ["← →", "Move in time"],
    ["+ − 0", "Zoom in, out, to fit"],
    ["[ ]", "Select the event before or after"],
    ["S L", "Search with, or label, the selection"],
  ],
  Label: [
    ["1 … 9", "Give that label and go on"],
    ["Shift", "Hold, to add a second label"],
    ["L", "Type a label"],
    ["Enter", "Accept the suggestion"],
    ["← →", "Back, or skip"],
    ["X", "Remove the labels"],
    ["T", "Train"],
  ],
};

function showKeys() {
  const list = (rows) =>
    h(
      "dl",
      {},
      rows.map(([keys, text]) => [
        h(
          "dt",
          {},
          keys.split(" ").map((key) => (key === "…" ? key : kbd(key))),
        ),
        h("dd", {}, text),
      ]),
    );
  dialog(
    "Keys",
    h(
      ".keys",
      {},
      Object.entries(KEYS).map(([title, rows]) => h("section", {}, h("h3", {}, title), list(rows))),
    ),
  );
}

function useTheme(theme) {
  document.documentElement.style.colorScheme = theme ?? "";
  dispatchEvent(new Event("theme"));
}

function switchTheme() {
  const own = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (localStorage.getItem("theme") ?? own) === "dark" ? "light" : "dark";
  if (wanted === own) localStorage.removeItem("theme");
  else localStorage.setItem("theme", wanted);
  useTheme(localStorage.getItem("theme"));
}

const progress = h("progress", { "aria-label": "Indexing" });
const progressText = h("span");
const running = h(
  "div",
  {},
  progress,
  progressText,
  button("Pause", () => setIndexing(false), { kind: "quiet" }),
);

function banner() {
  const warn = (text, action) => h(".warning", {}, icon("warning"), h("span", {}, text), action);
  const again = (text) => button(text, () => setIndexing(true), { kind: "quiet" });
  if (status.failure) return warn(status.failure);
  const { running: isRunning, share, seconds_left: left, error } = status.indexing;
  progress.value = share;
  progressText.textContent = joined(
    `Indexing, ${percent(share)}`,
    left && `${duration(Math.max(1, Math.round(left)))} left`,
    "what is done can be used already",
  );
  if (isRunning) return (status.waiting > 0 || share > 0) && running;
  if (error && status.files) return warn(`Indexing stopped. ${error}`, again("Try again"));
  return (
    status.waiting > 0 &&
    h("div", {}, h("span", {}, `${counted(status.waiting, "recording")} not indexed yet.`), again("Index now"))
  );
}

function update() {
  const [place, content] = [document.getElementById("banner"), banner()];
  if (place.firstChild !== content) fill(place, content);
  if (!status.folder) return;
  fill(
    document.getElementById("summary"),
    h("b", { title: status.folder }, status.folder),
    h("span", {}, joined(counted(status.files, "recording"), status.seconds && duration(status.seconds))),
    status.problems > 0 &&
      h(
        "a.problems",
        { href: link("recordings", { problems: 1 }) },
        icon("warning"),
        counted(status.problems, "problem"),
      ),
  );
}

export function buildShell() {
  useTheme(localStorage.getItem("theme"));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => useTheme(localStorage.getItem("theme"));
  fill(
    document.getElementById("tools"),
    button("Keys", showKeys, { icon: "keys", key: "?", bare: true, kind: "quiet" }),
    button("Light or dark", switchTheme, { icon: "theme", bare: true, kind: "quiet" }),
  );
  changes.addEventListener("change", update);
}
