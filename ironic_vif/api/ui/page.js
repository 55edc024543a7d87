// Chooses the view by the URL's fragment, keeps it fresh, and moves the focus to each result.
//
// A view has a `tab`, and three functions of its place, which is the fragment's values:
// title(place, data), load(place, earlierData) and draw(place, data). Every view's data also has
// the switches that are `unreachable`.

import { Trouble, get, signIn, signOut, signedIn } from "./api.js";
import { attentionView } from "./attention.js";
import { byId, html, p, patch } from "./dom.js";
import { fleetView } from "./fleet.js";
import * as freshness from "./freshness.js";
import { nodeView } from "./node.js";
import { card, href, link, title } from "./parts.js";
import { audit, forgetAudits } from "./problems.js";
import { signInForm } from "./signin.js";
import { switchListView, switchView, unreachable } from "./switches.js";

const REFRESH_MS = 3000;
const TYPING_MS = 300;

// The present visit: its place and view, what was last read or refused, and where the focus goes.
let visit;
let nextRefresh, typing;
let credentialsWorked = false;

function viewOf(place) {
  if (place.node) return nodeView;
  if (place.switch) return switchView;
  return { attention: attentionView, switches: switchListView }[place.view] ?? fleetView;
}

// `focus` is the id of the element that gets the focus, or null to leave the focus alone.
function arrive(focus) {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  visit = { place, view: viewOf(place), focus, left: history.state, fresh: true };
  if (focus) byId("find").value = place.find ?? "";
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = tab.dataset.tab === visit.view.tab ? "page" : null;
  }
  refresh();
}

function go(place, focus, replace = false) {
  clearTimeout(typing);
  const same = href(place) === (location.hash || "#");
  history[replace || same ? "replaceState" : "pushState"](null, "", href(place));
  arrive(focus);
}

async function refresh() {
  clearTimeout(nextRefresh);
  const own = visit;
  if (own.loading || own.closed) return;
  if (!document.hidden || own.fresh) {
    own.loading = true;
    byId("view").ariaBusy = own.fresh ? "true" : null;
    freshness.note({ askedAt: Date.now() });
    const outcome = await read(own).catch((trouble) => trouble);
    own.loading = false;
    if (own !== visit) return;
    if (outcome.status === 401)
      return askToSignIn(signedIn() && (credentialsWorked ? "expired" : "refused"));
    take(outcome);
  }
  nextRefresh = setTimeout(refresh, REFRESH_MS);
}

async function read({ view, place, data }) {
  const [fresh, { total }, down] = await Promise.all([
    view.load(place, data),
    get("attention", { limit: 1 }),
    unreachable(),
  ]);
  return { data: { ...fresh, unreachable: down }, troubled: total + down.length };
}

function take(outcome) {
  if (outcome instanceof Error && !(outcome instanceof Trouble)) {
    reportError(outcome);
    outcome = new Trouble(0, "The page cannot read the service’s answer. Reloading it may help.");
  }
  if (outcome.passing) {
    freshness.note({
      askedAt: null,
      failure: outcome.message,
      ...(!visit.data && { doneAt: null }),
    });
  } else {
    // A refusal, such as for a node that is gone, is an answer too, and replaces the data.
    Object.assign(visit, { data: outcome.data, refusal: outcome.message });
    credentialsWorked = true;
    freshness.note({ askedAt: null, failure: null, doneAt: Date.now() });
    if (outcome.data)
      byId("troubled").textContent = outcome.troubled ? outcome.troubled.toLocaleString("en") : "";
  }
  draw();
}

function draw() {
  const { view, place, data, refusal, closed } = visit;
  if (closed) return;
  const name = view.title(place, data);
  const excuse = refusal
    ? card(
        "refusal",
        "This cannot be shown",
        null,
        p("empty", refusal, " ", link({}, "Go to the fleet"), "."),
      )
    : p("quiet", "It will appear as soon as the service answers.");
  show(name, data ? view.draw(place, data) : [title(name), excuse]);
}

function show(name, content) {
  document.title = `${name} · ironic-vif`;
  byId("sign-out").hidden = !signedIn();
  const [main, fresh] = [byId("view"), html("main", { id: "view" }, content)];
  if (visit.fresh) {
    visit.fresh = false;
    main.ariaBusy = null;
    main.replaceChildren(...fresh.childNodes);
    return placeFocus();
  }
  const focused = main.contains(document.activeElement) && document.activeElement;
  const section = focused && focused.closest("section");
  patch(main, fresh);
  if (focused && document.activeElement !== focused) {
    // What had the focus is gone, as when a node is mended; the nearest heading takes it.
    const heir = focused.isConnected
      ? focused
      : (section?.isConnected && section.querySelector("h2")) || byId("title");
    heir.focus({ preventScroll: true });
  }
}

function placeFocus() {
  const { focus, left, place, closed } = visit;
  const main = byId("view");
  scrollTo(0, 0);
  if (closed) return main.querySelector("input").focus();
  if (!focus) return;
  const followed =
    left && [...main.querySelectorAll("a:not([tabindex])")].find((each) => each.hash === left.link);
  if (followed) {
    // Back from a link: go on from there.
    scrollTo(0, left.scroll);
    return followed.focus();
  }
  const first = place.find && focus !== "nodes" && main.querySelector("[data-result]");
  reveal(first || byId(focus) || byId("title"));
}

// Gives it the focus, and scrolls unless a good part of what follows it is in view already.
function reveal(element) {
  element.focus({ preventScroll: true });
  const { top } = element.getBoundingClientRect();
  if (top < byId("top").offsetHeight || top > innerHeight / 2)
    (element.closest("section") ?? element).scrollIntoView();
}

function askToSignIn(why) {
  signOut();
  forgetAudits();
  clearTimeout(nextRefresh);
  visit = { ...visit, data: null, closed: true, fresh: true };
  byId("troubled").textContent = "";
  freshness.note({ doneAt: null, askedAt: null, failure: null });
  show("Sign in", signInForm(why));
}

// What a button or a form with that data-do does.
const ACTIONS = {
  audit(button) {
    let first = true;
    audit(button.dataset.node, () => {
      // A view that is still being read will be drawn with the result.
      if (visit.fresh) return;
      draw();
      // At the end, only for a viewer who is still waiting for it.
      const outcome = byId("audit-outcome");
      if (outcome && (first || document.activeElement === outcome)) reveal(outcome);
      first = false;
    });
  },
  async copy(button) {
    const code = button.previousElementSibling;
    // Only a page served over HTTPS or from localhost may write to the clipboard.
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(
      () => true,
      () => false,
    );
    button.textContent = copied ? "Copied" : "Selected";
  },
  jump: (button) => reveal(byId(button.dataset.to)),
  filter: (form) =>
    go(
      Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()])),
      "nodes",
    ),
  "sign-in"(form) {
    signIn(Object.fromEntries(new FormData(form)));
    credentialsWorked = false;
    arrive("title");
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-do]");
  if (button) ACTIONS[button.dataset.do](button);
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState({ link: anchor.hash, scroll: scrollY }, "");
  go(
    Object.fromEntries(new URLSearchParams(anchor.hash.slice(1))),
    anchor.dataset.leadsTo ?? "title",
  );
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  ACTIONS[event.target.dataset.do]?.(event.target);
});

function search(focus) {
  // Refining a search adds nothing to the browser's history.
  go({ find: byId("find").value.trim() }, focus, Boolean(visit.place.find));
}

byId("search").addEventListener("submit", () => search("title"));
byId("find").addEventListener("input", () => {
  clearTimeout(typing);
  if (!visit.closed) typing = setTimeout(search, TYPING_MS, null);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select"))
    return;
  event.preventDefault();
  byId("find").focus();
  byId("find").select();
});
byId("sign-out").addEventListener("click", () => askToSignIn());
document.addEventListener("visibilitychange", refresh);
addEventListener("popstate", () => arrive("title"));

history.scrollRestoration = "manual";
// /ui?node=n1 is taken for /ui#node=n1.
if (location.search)
  history.replaceState(
    null,
    "",
    location.pathname + (location.hash || `#${location.search.slice(1)}`),
  );
arrive("title");
