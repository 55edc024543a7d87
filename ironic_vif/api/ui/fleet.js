// The fleet: counts, filters, and a page of nodes. With `find`, the results of a search.

import { get } from "./api.js";
import { div, html, p, span } from "./dom.js";
import {
  PAGE,
  badge,
  byVlan,
  card,
  command,
  empty,
  extent,
  link,
  mono,
  networkChip,
  nodeLink,
  onePage,
  pager,
  plural,
  quiet,
  shortIds,
  table,
  title,
  toneOf,
} from "./parts.js";

const TARGETS = [
  "tenant",
  "none",
  "provisioning",
  "cleaning",
  "rescuing",
  "inspection",
  "servicing",
];
const STATES = ["ready", "changing", "failed"];
const FILTERS = ["find", "rack", "on_switch", "lessee", "target", "state", "vif_state"];
const MATCH_NAMES = {
  id: "ID",
  mac: "MAC",
  vif: "VIF",
  vlan: "VLAN",
  ip: "IP",
  port: "NIC",
  network_id: "network",
};
const LEADS_TO_NODES = { "data-leads-to": "nodes" };

const filtersOf = (place) =>
  Object.fromEntries(FILTERS.filter((name) => place[name]).map((name) => [name, place[name]]));
const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);

export const fleetView = {
  tab: "fleet",
  title: (place) => (place.find ? `Search for ${place.find}` : "Fleet"),

  load(place) {
    const { on_switch, ...filters } = filtersOf(place);
    return get("fleet", {
      ...filters,
      switch: on_switch,
      marker: place.after,
      limit: PAGE + 1,
      counts: !place.find,
    });
  },

  draw(place, { nodes, counts }) {
    if (place.find) return [title(`Search for “${place.find}”`), list(place, nodes)];
    if (!sum(counts.nodes)) return [title("Fleet"), howToBegin()];
    return [title("Fleet"), tiles(place, counts), list(place, nodes, counts)];
  },
};

function tiles(place, counts) {
  const { state: chosen, vif_state, ...others } = filtersOf(place);
  const tile = (state, count) =>
    link(
      { ...others, state },
      [span("number", count.toLocaleString("en")), " ", span("label", state ?? "nodes")],
      {
        ...LEADS_TO_NODES,
        class: `tile ${state && count ? toneOf(state) : ""}`,
        "aria-current": state === chosen && !vif_state && "true",
      },
    );
  const vifs = Object.entries(counts.vifs).filter(([, count]) => count);
  const vifLink = ([state, count]) =>
    link(
      { ...others, vif_state: state },
      badge(`${count.toLocaleString("en")} ${state}`, toneOf(state)),
      {
        ...LEADS_TO_NODES,
        "data-key": state,
        "aria-current": state === vif_state && "true",
      },
    );
  return html(
    "section",
    { class: "tiles", id: "counts", "aria-label": "Counts for the whole fleet" },
    tile(undefined, sum(counts.nodes)),
    STATES.map((state) => tile(state, counts.nodes[state])),
    div(
      "tile vifs",
      span("label", plural(sum(counts.vifs), "VIF")),
      div("badges", vifs.map(vifLink)),
    ),
  );
}

function filterForm(place) {
  const text = (name, label) =>
    html(
      "label",
      {},
      label,
      html("input", { name, value: place[name], autocomplete: "off", autocapitalize: "off" }),
    );
  const choice = (name, label, values) => {
    const option = (value) =>
      html("option", { value, selected: value === place[name] }, value || "any");
    return html("label", {}, label, html("select", { name }, ["", ...values].map(option)));
  };
  const kept = ["lessee", "vif_state"].filter((name) => place[name]);
  return html(
    "form",
    { class: "filters", "data-do": "filter", "aria-label": "Filters" },
    text("rack", "Rack"),
    text("on_switch", "Switch"),
    choice("target", "Target", TARGETS),
    choice("state", "State", STATES),
    kept.map((name) => html("input", { type: "hidden", name, value: place[name] })),
    html("button", {}, "Filter"),
  );
}

function list(place, found, counts) {
  const [nodes, next] = onePage(found, (node) => node.uuid);
  const filters = Object.keys(filtersOf(place));
  // The counts are of the whole fleet, so they give a total only for these two lists.
  const total = { "": counts && sum(counts.nodes), state: counts?.nodes[place.state] }[
    filters.join()
  ];
  const range = extent(place, "after", nodes.length, next, total);
  const columns = {
    node: "Node",
    ...(place.find && { matched: "Matched" }),
    rack: "Rack",
    target: "Target",
    state: "State",
    networks: "Networks",
    reason: "Reason",
  };
  const narrowed = filters.some((name) => name !== "find");
  const nothing = place.find
    ? "No node matches. Try a part of a node’s name, a MAC address or its end, an IP address, a network, a VLAN, the start of an id, or a switch with its port."
    : "No node passes these filters.";
  return card(
    "nodes",
    [
      range ? `Nodes ${range}` : plural(nodes.length, "node"),
      narrowed && quiet(" ", describe(place)),
    ],
    [
      narrowed && link({ find: place.find }, "Clear the filters", LEADS_TO_NODES),
      !place.find && filterForm(place),
    ],
    nodes.length
      ? table(
          "nodes",
          columns,
          nodes.map((node) => row(place, node)),
        )
      : empty(nothing),
    pager(place, "after", next, "nodes"),
  );
}

function describe({ rack, on_switch, lessee, target, state, vif_state }) {
  return [
    rack && `in rack ${rack}`,
    on_switch && `on switch ${on_switch}`,
    lessee && `leased to ${lessee}`,
    target && `with target ${target}`,
    state && `in state ${state}`,
    vif_state && `with a VIF in state ${vif_state}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function row(place, node) {
  const matches = new Map((node.matches ?? []).map((each) => [`${each.kind} ${each.value}`, each]));
  const match = ({ kind, value }) =>
    div("", quiet(MATCH_NAMES[kind] ?? kind.replace("_", " ")), " ", html("mark", {}, mono(value)));
  return {
    key: node.uuid,
    cells: [
      nodeLink(node.uuid, node.name, { "data-result": true }),
      ...(place.find ? [[...matches.values()].map(match)] : []),
      node.rack,
      [node.target, !node.managed && quiet(" (observed)")],
      badge(node.state),
      node.networks
        .toSorted(byVlan)
        .map((each) => networkChip(each.name || shortIds(each.id ?? ""), each.vlan, each.tagged)),
      // The node's own view has the whole of a long reason.
      node.reason &&
        html(
          "span",
          { class: `brief ${node.state === "ready" ? "warn" : ""}`, title: node.reason },
          shortIds(node.reason),
        ),
    ],
  };
}

function howToBegin() {
  const step = (text, ...rest) => html("li", {}, p("", text), rest);
  const sheet = "node,mac,switch_info,port_id\nn1,52:54:00:12:34:56,leaf1,Ethernet1/1";
  return card(
    "nodes",
    "There are no nodes yet",
    null,
    div(
      "prose",
      p(
        "",
        "This page only reads. Nodes appear here once they are enrolled, or leased to your project.",
      ),
      html(
        "ol",
        {},
        step(
          "Write a cabling sheet, cabling.csv, with a row for each NIC.",
          html("pre", {}, sheet),
        ),
        step("Enrol its nodes.", command("import", "cabling.csv")),
        step(
          "Attach a VIF. With Neutron, give a Neutron port’s name or id, and no VLAN.",
          command("attach", "n1", "my-vif", "--vlan", "100"),
        ),
        step("Put the node on the tenant network.", command("move", "n1", "tenant")),
      ),
    ),
  );
}
