// Colours that can be told apart on light and on dark.

export const NO_GROUP = "#98a0a8";

const DISTINCT = [
  "#3b82e6",
  "#f08a24",
  "#22a67a",
  "#e0486b",
  "#9467e0",
  "#d4b014",
  "#23b5d3",
  "#a8683c",
  "#e879c9",
  "#7cb518",
  "#5560b8",
  "#c2410c",
  "#0f766e",
  "#a21caf",
  "#f5a3a3",
  "#6b7c2a",
  "#8fb8f5",
  "#7dd3b0",
  "#b08d6e",
  "#be123c",
];
const DAY = ["#3f4cb8", "#3d8fe0", "#22b5a6", "#8fc437", "#f0bd1f", "#f08232", "#de4a6e", "#8e44b8", "#3f4cb8"]; // every third hour

export const distinct = (position) => DISTINCT[position % DISTINCT.length];

/** The red, green and blue of #rrggbb. */
export const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

export function ofHour(hour) {
  const [from, to] = [0, 1].map((step) => channels(DAY[Math.floor(hour / 3) + step]));
  const mixed = from.map((each, i) => Math.round(each + ((to[i] - each) * (hour % 3)) / 3));
  return `#${mixed.map((each) => each.toString(16).padStart(2, "0")).join("")}`;
}
