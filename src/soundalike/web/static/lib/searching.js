// Which of a view's settings say what is searched for.

import { status } from "./status.js";

export const FILTERS = ["folder", "site", "label", "date", "hours"];
export const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));

export function searchOf(values) {
  const names = ["audio", "start", "end", "low", "high", "method", "like", "unlike", ...FILTERS];
  return {
    ...Object.fromEntries(names.map((name) => [name, values[name]])),
    self: values.self ?? (status.files === 1 ? 1 : null),
  };
}
