// What the server knows of the folder, kept up to date.

import { get } from "./api.js";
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

const audio = new Map();

/** A recording's or dropped file's details. */
export function details(id) {
  const key = `${id} ${status.revision}`;
  if (!audio.has(key)) {
    const loading = get(`audio/${encodeURIComponent(id)}`);
    loading.catch(() => audio.delete(key));
    audio.set(key, loading);
  }
  return audio.get(key);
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
