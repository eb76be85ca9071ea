// Writes go to the server one at a time. One that fails is kept until it succeeds or the person gives it up.

export const changes = new EventTarget();

/** Failed writes by key: `what` each was, its `error`, and how to `retry` it. */
export const failed = new Map();

let turn = Promise.resolve();
let waiting = 0;
let lastKey;

const announce = () => changes.dispatchEvent(new Event("change"));

export const isBusy = () => waiting > 0;

export const isAllStored = () => !isBusy() && failed.size === 0;

/** Whether the last write, unless it had this `key`, stored nothing and is not given up. */
export const hasLastFailed = (key) => lastKey !== key && failed.has(lastKey) && !failed.get(lastKey).error.isPartial;

/** Run work after all that came before it, however fast the keys are pressed. */
export function inTurn(work) {
  waiting += 1;
  announce();
  const ready = turn.catch(() => {}); // a bug in one write, which the console shows, must not stop the rest
  turn = ready.then(work).finally(() => {
    waiting -= 1;
    announce();
  });
  return turn;
}

/** Resolve to whether `work` succeeded. It settles an earlier failure with the same `key`. */
export async function attempt(what, key, work) {
  lastKey = key;
  try {
    await work();
    failed.delete(key);
    return true;
  } catch (error) {
    failed.set(key, { what, error, retry: () => write(what, key, work) });
    return false;
  }
}

export const write = (what, key, work) => inTurn(() => attempt(what, key, work));

export function giveUp(key) {
  failed.delete(key);
  announce();
}
