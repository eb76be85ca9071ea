// The bar above every view that lists the changes of labels that are not stored.

import { button, fill, h, icon } from "../lib/dom.js";
import * as saving from "../lib/saving.js";

const SLOW = 1000; // ms after which a write is said to be under way

function entry([key, { what, error, retry }]) {
  const options = { kind: "quiet", disabled: saving.isBusy() };
  const isOutdated = error.status === 409;
  return h(
    ".unsaved",
    { role: "alert" },
    icon("warning"),
    h("span.grow", {}, h("b", {}, `${error.isPartial ? "Partly stored" : "Not stored"}: ${what}. `), error.message),
    !isOutdated && button("Try again", retry, options),
    button("Give up", () => saving.giveUp(key), options),
  );
}

export function showUnsaved() {
  const place = document.getElementById("unsaved");
  let timer;
  saving.changes.addEventListener("change", () => {
    fill(place, [...saving.failed].map(entry));
    clearTimeout(timer);
    if (saving.isBusy()) timer = setTimeout(() => place.append(h("div", { role: "status" }, "Storing the labels…")), SLOW);
  });
  addEventListener("beforeunload", (event) => saving.isAllStored() || event.preventDefault());
}
