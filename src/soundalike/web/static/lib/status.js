// What the server knows of the folder, kept up to date.

import { audioPath, get } from "./api.js";
import { later } from "./format.js";

export const status = {};
export const changes = new EventTarget();

let timer;

export async function refresh() {
  const before = JSON.stringify(status);
  try {
    Object.assign(status, await get("status"), { failure: null });
  } catch (error) {
    status.failure = error.message;
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, status.indexing?.running ? 600 : 5000);
  if (JSON.stringify(status) !== before) changes.dispatchEvent(new Event("change"));
}

/** The method that the server takes when none is named. */
export const usualMethod = () => (status.methods.includes("scene") ? "scene" : status.methods[0]);

const detailsById = new Map();

/** A recording's or dropped file's details. */
export function details(id) {
  const key = `${id} ${status.revision}`;
  if (!detailsById.has(key)) {
    const loading = get(audioPath(id));
    loading.catch(() => detailsById.delete(key));
    detailsById.set(key, loading);
  }
  return detailsById.get(key);
}

/** A stretch with its file's name and both ends filled in. */
export async function completed({ audio, start, end, low, high }) {
  const { file, seconds, rate, shift, site, time, is_dropped } = await details(audio);
  const begins = time && later(time, start ?? 0);
  return {
    audio,
    start: start ?? 0,
    end: end ?? seconds,
    low,
    high,
    file,
    seconds,
    rate,
    shift,
    site,
    time: begins,
    is_dropped,
  };
}
