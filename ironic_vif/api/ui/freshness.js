// Says how old the view is. Old data stays in view, but loses its colours and gets a warning.

import { byId, html, patch } from "./dom.js";
import { clock } from "./parts.js";

const SLOW_MS = 4000;
const OLD_MS = 8000;

// When the view's data was read, when the unanswered read began, and why the last one failed.
const reads = { doneAt: null, askedAt: null, failure: null };

export function note(changes) {
  Object.assign(reads, changes);
  show();
}

function show() {
  const { doneAt, askedAt, failure } = reads;
  const slow = askedAt && Date.now() - askedAt > SLOW_MS;
  const problem = failure ?? (slow ? "The service does not answer." : null);
  // A tab that was hidden has old data too, though nothing has failed.
  const old = Boolean(problem || (doneAt && Date.now() - doneAt > OLD_MS));
  document.body.classList.toggle("old", old);
  const age = doneAt && [" What you see is from ", clock(doneAt), " and may no longer be true."];
  const warning =
    problem && html("p", {}, html("strong", {}, problem), age, " The page keeps trying.");
  patch(byId("warning"), html("div", { id: "warning", role: "alert" }, warning));
  const pulse = doneAt && (old ? "Not live" : "Live");
  patch(
    byId("pulse"),
    html("span", { id: "pulse", class: pulse && `badge ${old ? "idle" : "good"}` }, pulse),
  );
}

setInterval(show, 1000);
