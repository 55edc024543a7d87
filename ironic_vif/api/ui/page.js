// The page's state is in the URL's fragment: find, state, vif_state and node.

import { diagram } from "./diagram.js";
import { html, note, show, table } from "./dom.js";

const API = new URL("../v1/", import.meta.url);
const REFRESH_MS = 3000;
const PAGE = 50;

const element = (id) => document.getElementById(id);
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const given = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
const link = (changes, text, attributes = {}) =>
  html("a", { href: `#${given({ ...chosen(), ...changes })}`, ...attributes }, text);
const state = (text) => html("span", { class: `state ${text ?? ""}` }, text);
const nodeLink = (node) => link({ node: node.uuid }, node.name ?? node.uuid);

let token = "";
let findings = null;
let latest = 0;
let timer;

async function get(path, query = {}) {
  const headers = { "X-OpenStack-Ironic-API-Version": "latest", ...(token && { "X-Auth-Token": token }) };
  const reply = await fetch(new URL(`${path}?${given(query)}`, API), { headers });
  const body = await reply.json();
  if (reply.status === 401) element("login").hidden = false;
  if (!reply.ok) throw new Error(JSON.parse(body.error_message).faultstring);
  return body;
}

function chips(label, filter, counts) {
  const cleared = { state: "", vif_state: "" };
  const chip = ([name, count]) =>
    link({ ...cleared, [filter]: name }, `${count.toLocaleString()} ${name}`, { class: `chip ${name}` });
  const present = Object.entries(counts).filter(([, count]) => count);
  return html("p", {}, `${label} `, present.length ? present.map(chip) : "none");
}

async function fleet() {
  const { node, ...filters } = chosen();
  const page = await get("fleet", { ...filters, limit: PAGE, counts: true });
  const rows = page.nodes.map((each) => [
    nodeLink(each),
    each.managed ? each.target : `${each.target} (observed)`,
    state(each.state),
  ]);
  const narrowed = filters.state ?? filters.vif_state;
  return {
    counts: [chips("Nodes", "state", page.counts.nodes), chips("VIFs", "vif_state", page.counts.vifs)],
    nodes: [
      narrowed ? html("p", {}, `Only ${narrowed}. `, link({ state: "", vif_state: "" }, "Show all")) : null,
      table(["Node", "Network", "State"], rows, "No node matches."),
      page.next ? note(`These are the first ${PAGE}. Search to narrow them.`) : null,
    ],
  };
}

async function attention() {
  const [failed, changing, broken] = await Promise.all(
    [{ state: "failed" }, { state: "changing" }, { vif_state: "error" }].map(
      async (filter) => (await get("fleet", { ...filter, limit: PAGE })).nodes,
    ),
  );
  const nodes = [...broken, ...failed, ...changing.filter((node) => node.reason)];
  const rows = [...new Map(nodes.map((node) => [node.uuid, node])).values()].map((node) => [
    nodeLink(node),
    node.reason ?? "A VIF is in error.",
  ]);
  for (const each of findings?.slice(0, PAGE) ?? []) {
    rows.push([link({ node: each.node_uuid }, each.kind), each.detail]);
  }
  const audited = findings && note(`Findings of the last audit: ${findings.length.toLocaleString()}.`);
  return { attention: [table(["Node", "Why"], rows, "No node is failed or held up."), audited] };
}

async function oneNode() {
  if (!chosen().node) return { node: [html("section", {}, note("Choose a node to see its wiring."))] };
  const path = `nodes/${encodeURIComponent(chosen().node)}`;
  const [node, network, { ports }, { portgroups }, { history }] = await Promise.all([
    get(path),
    get(`${path}/network`),
    get(`${path}/ports/detail`),
    get(`${path}/portgroups/detail`),
    get("history", { node: chosen().node, sort_dir: "desc", limit: PAGE }),
  ]);
  const facts = [node.network_interface, !network.managed && "observed", node.maintenance && "in maintenance"];
  const entries = history.map((entry) => [
    html("time", { datetime: entry.created_at }, new Date(entry.created_at).toLocaleString()),
    state(entry.action),
    state(entry.state),
    [entry.vif ?? entry.address, entry.reason].filter(Boolean).join(": "),
    html("span", { class: "state", title: entry.request_id }, entry.caller),
  ]);
  return {
    node: [
      html(
        "section",
        {},
        html("h2", {}, node.name ?? node.uuid, html("span", {}, `${network.target}: `, state(network.state))),
        note([node.uuid, ...facts, node.description].filter(Boolean).join(" · ")),
        network.reason && html("p", { class: network.state }, network.reason),
        diagram(ports, portgroups, [...network.vifs, ...network.service_ports]),
      ),
      html(
        "section",
        {},
        html("h2", {}, "History"),
        table(["When", "What", "State", "Detail", "Who"], entries, "Nothing has happened yet."),
      ),
    ],
  };
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  if (!document.hidden) {
    const results = await Promise.allSettled([fleet(), attention(), oneNode()]);
    if (turn !== latest) return;
    const parts = Object.assign({}, ...results.map((result) => result.value));
    // What could not be read is taken down: an old "ready" must not pass for a present one.
    for (const id of ["counts", "nodes", "attention", "node"]) show(id, ...(parts[id] ?? []));
    element("status").textContent = results.find((result) => result.reason)?.reason.message ?? "";
  }
  timer = setTimeout(refresh, REFRESH_MS);
}

element("find").value = chosen().find ?? "";
element("find").addEventListener("input", (event) => {
  history.replaceState(null, "", `#${given({ ...chosen(), find: event.target.value })}`);
  clearTimeout(timer);
  timer = setTimeout(refresh, 250);
});
element("login").addEventListener("submit", (event) => {
  event.preventDefault();
  token = element("token").value.trim();
  element("token").value = "";
  element("login").hidden = true;
  findings = null;
  refresh();
});
element("audit").addEventListener("click", async ({ target }) => {
  target.disabled = true;
  try {
    ({ findings } = await get("audit"));
    await refresh();
  } catch (error) {
    element("status").textContent = error.message;
  }
  target.disabled = false;
});
addEventListener("hashchange", () => {
  element("find").value = chosen().find ?? "";
  refresh();
});
document.addEventListener("visibilitychange", refresh);
refresh();
