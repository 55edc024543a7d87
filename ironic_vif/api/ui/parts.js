// The pieces that the views share.

import { encode } from "./api.js";
import { div, html, p, span } from "./dom.js";

export const PAGE = 50;

const TONES = {
  good: ["ready", "active"],
  busy: ["changing", "attaching", "binding", "unbinding", "detaching"],
  bad: ["failed", "error"],
};
const SECONDS_IN = { day: 86400, hour: 3600, minute: 60 };

export const toneOf = (state) =>
  Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "idle";

// The tone of a wire that carries all of these states.
export const worstTone = (states) =>
  ["bad", "busy", "good"].find((tone) => states.map(toneOf).includes(tone)) ?? "idle";

// A VIF whose bind failed its node is back in the state "attached", like a healthy idle one.
export const vifState = (vif, nodeState) =>
  vif.state === "attached" && vif.failure && nodeState === "failed" ? "failed" : vif.state;

export const badge = (text, tone = toneOf(text)) => span(`badge ${tone}`, text);
export const mono = (text) => span("mono", text);
export const quiet = (...children) => span("quiet", children);
export const plural = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const inOrder = new Intl.Collator("en", { numeric: true }).compare;

// Those that are given, with a dot between them.
export const dotted = (...items) =>
  items.filter(Boolean).flatMap((item, at) => (at ? [" · ", item] : [item]));

export const href = (place) => `#${encode(place)}`;
export const link = (place, text, attributes = {}) =>
  html("a", { href: href(place), ...attributes }, text);
export const nodeLink = (uuid, name, attributes) =>
  link({ node: name ?? uuid }, name ?? uuid, attributes);
export const button = (action, text, busy = false) =>
  html("button", { "data-do": action, "aria-disabled": busy && "true" }, text);

// A heading can take the focus, so that a link or a button can lead to it.
export const heading = (level, id, ...text) => html(`h${level}`, { id, tabindex: -1 }, text);

export const title = (text, ...beside) =>
  html("div", { class: "title", id: "head" }, heading(1, "title", text), beside);

export const card = (id, name, tools, ...content) =>
  html(
    "section",
    { class: "card", "data-key": id, "aria-labelledby": id },
    div("card-head", heading(2, id, name), tools),
    content,
  );

export const empty = (...text) => p("empty", text);

// In the viewer's time zone, and with the date unless that is today's.
export function clock(moment) {
  const date = new Date(moment);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? {} : { month: "short", day: "numeric" };
  const text = date.toLocaleString("en", {
    ...day,
    hourCycle: "h23",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  });
  return html("time", { datetime: date.toISOString(), title: date.toString() }, text);
}

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  const unit = Object.keys(SECONDS_IN).find((each) => seconds >= SECONDS_IN[each]);
  return unit ? `${plural(Math.floor(seconds / SECONDS_IN[unit]), unit)} ago` : "just now";
}

// A row is {key, cells}. A cell's class is its column's name, by which a phone lays the row out.
export function table(name, columns, rows) {
  const names = Object.keys(columns);
  const cell = (content, at) =>
    html("td", { class: names[at], "data-label": columns[names[at]] }, content);
  return html(
    "table",
    { class: name },
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        names.map((each) => html("th", { class: each, scope: "col" }, columns[each])),
      ),
    ),
    html(
      "tbody",
      {},
      rows.map((row) => html("tr", { "data-key": row.key }, row.cells.map(cell))),
    ),
  );
}

// One word of a shell's command line, whatever it holds.
function shellWord(word) {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  const escape = (character) => `'$'\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(/[\x00-\x1f\x7f]/g, escape)}'`;
}

export function command(...words) {
  const line = ["ironic-vif", ...words.map(shellWord)].join(" ");
  const copy = html(
    "button",
    { class: "plain", "data-do": "copy", "aria-label": `Copy ${line}` },
    "Copy",
  );
  return div("command", html("code", {}, line), copy);
}

// How a command names a node. A name that starts with a dash would be taken for an option.
export const nodeWord = (uuid, name) => (name && !name.startsWith("-") ? name : uuid);

export const vlanText = (vlan, tagged) => vlan && `VLAN ${vlan}${tagged ? " tagged" : ""}`;

export function networkChip(name, vlan, tagged) {
  return span(
    "chip",
    name && span("name", name),
    name && vlan && " ",
    vlan && quiet(vlanText(vlan, tagged)),
  );
}

export const byVlan = (a, b) => (a.tagged ?? 0) - (b.tagged ?? 0) || a.vlan - b.vlan;

// For where room is short: each UUID is cut to the start by which it can be searched for.
export const shortIds = (text) =>
  text.replace(/\b([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, "$1…");

// The API pages only forwards, so the way back is remembered: by link, the page before it.
const previous = new Map();

// The links around one page of a list. `place[key]` is the page's marker and `place[key + "_n"]`
// its number; `next` is the following page's marker, if there is one.
export function pager(place, key, next, leadsTo) {
  const number = pageNumber(place, key);
  const first = { ...place, [key]: null, [`${key}_n`]: null };
  const following = next && { ...place, [key]: next, [`${key}_n`]: number + 1 };
  if (following) previous.set(href(following), place);
  const before = previous.get(href(place));
  const step = (to, text) =>
    link(to, text, { class: "button", "data-leads-to": leadsTo, "data-key": text });
  const steps = [
    place[key] && !(before && !before[key]) && step(first, "First"),
    place[key] && before && step(before, "Previous"),
    following && step(following, "Next"),
  ];
  return steps.some(Boolean) && div("pager", steps);
}

export const pageNumber = (place, key) => (place[key] && Number(place[`${key}_n`])) || 1;

// As in "51–100 of 300". The total may be unknown.
export function extent(place, key, shown, more, total) {
  const from = (pageNumber(place, key) - 1) * PAGE + 1;
  if (!shown || (from === 1 && !more)) return null;
  const range = `${from.toLocaleString("en")}–${(from + shown - 1).toLocaleString("en")}`;
  if (total !== undefined) return `${range} of ${total.toLocaleString("en")}`;
  return more ? `${range}, and more follow` : `${range}, the last`;
}

// Lists ask for one more than a page holds, to learn whether another page follows.
export function onePage(items, marker) {
  const shown = items.slice(0, PAGE);
  return [shown, items.length > PAGE && String(marker(shown.at(-1)))];
}
