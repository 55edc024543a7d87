// One node: what is wrong with it, its wiring, its history and its details.

import { get, optional, path } from "./api.js";
import { div, html, p, span } from "./dom.js";
import {
  badge,
  card,
  clock,
  dotted,
  empty,
  link,
  mono,
  pager,
  quiet,
  shortIds,
  table,
  title,
  toneOf,
} from "./parts.js";
import {
  auditButton,
  auditOutcome,
  findingEntry,
  findings,
  problemList,
  problemsOf,
  wasAudited,
} from "./problems.js";
import { switchOf, wiring } from "./wiring.js";

const ENTRIES = 20;
const ACTIONS = {
  attach: "VIF attached",
  attach_failed: "Attach failed",
  detach: "VIF detached",
  lease: "Lease",
  refusal: "Request refused",
  event: "Event received",
  vif_state: "VIF is",
  target: "Target set to",
  network_state: "Network is",
  provision_state: "Provision state is",
  managed: "Node is",
  repair: "Repair began",
  node_deleted: "Node deleted",
};
// For these the state is the news; for the others it only repeats a neighbouring entry.
const WITH_STATE = ["lease", "vif_state", "target", "network_state", "provision_state", "managed"];

export const nodeView = {
  tab: "fleet",
  title: (place, data) => `Node ${data?.node.name ?? place.node}`,

  async load(place) {
    const here = path("nodes", place.node);
    const [node, network, { ports }, { portgroups }, past, troubled] = await Promise.all([
      get(here),
      get(`${here}/network`),
      get(`${here}/ports/detail`),
      get(`${here}/portgroups/detail`),
      optional(
        get("history", {
          node: place.node,
          sort_dir: "desc",
          before: place.before,
          limit: ENTRIES + 1,
        }),
      ),
      get("attention", { node: place.node }),
    ]);
    return {
      node,
      network,
      ports,
      portgroups,
      history: past?.history,
      troubled: troubled.nodes[0],
    };
  },

  draw(place, { node, network, ports, portgroups, history, troubled }) {
    const found = findings(node.uuid);
    const beside = [
      badge(network.state),
      quiet(
        dotted(
          `Target: ${network.target}`,
          !network.managed && "observed",
          node.maintenance && "in maintenance",
        ),
      ),
      auditButton(node.uuid, "Audit"),
    ];
    const waiting = network.state === "changing" && !troubled && network.reason;
    return [
      title(node.name ?? node.uuid, beside),
      waiting && html("p", { class: "notice busy", id: "waiting" }, waiting),
      troubled &&
        card("problems", "Needs attention", null, problemList(problemsOf(troubled, false))),
      wasAudited(node.uuid) &&
        card(
          "findings",
          "Audit findings",
          null,
          auditOutcome(node.uuid),
          found.length > 0 && problemList(found.map((each) => findingEntry(each, false))),
        ),
      card("wiring", "Wiring", null, wiring(ports, portgroups, network)),
      html("div", { class: "columns", id: "more" }, pastOf(place, history, network), details(node)),
    ];
  },
};

function pastOf(place, history, network) {
  if (!history)
    return card("history", "History", null, empty("You may not read this node’s history."));
  const shown = history.slice(0, ENTRIES);
  const older = history.length > ENTRIES && String(shown.at(-1).cursor);
  const columns = { when: "When", what: "What", detail: "Detail", who: "Who" };
  return card(
    "history",
    "History",
    quiet(older ? "Newest first; older entries are on the next page." : "Newest first"),
    shown.length
      ? table(
          "history",
          columns,
          shown.map((entry, at) => row(entry, shown[at - 1], network)),
        )
      : empty("Nothing has happened yet."),
    pager(place, "before", older, "history"),
  );
}

function row(entry, above, network) {
  const where = (entry.links ?? [])
    .map((end) => [switchOf(end), end.port_id].filter(Boolean).join(" "))
    .join(", ");
  const name =
    entry.purpose === "tenant"
      ? network.vifs.find((vif) => vif.id === entry.vif)?.network?.name
      : entry.purpose;
  const id = entry.vif && html("span", { class: "mono", title: entry.vif }, shortIds(entry.vif));
  const isEvent = entry.action === "event";
  const lessee = entry.action === "lease" && entry.lessee;
  const about = dotted(name, id, isEvent ? entry.reason : where, lessee);
  const refused = entry.action === "attach_failed" || entry.action === "refusal";
  return {
    key: entry.uuid,
    cells: [
      clock(entry.created_at),
      [
        span(refused ? "bad toned" : "", ACTIONS[entry.action] ?? entry.action),
        " ",
        (WITH_STATE.includes(entry.action) ||
          (entry.action === "attach" && entry.state === "active")) &&
          entry.state &&
          (toneOf(entry.state) === "idle" ? html("strong", {}, entry.state) : badge(entry.state)),
      ],
      [
        about.length > 0 && p("quiet", about),
        !isEvent &&
          entry.reason &&
          (entry.reason === above?.reason
            ? p("quiet", "For the same reason as above.")
            : p("", entry.reason)),
      ],
      html("span", { class: "quiet", title: entry.request_id }, entry.caller),
    ],
  };
}

function details(node) {
  const rack = ["string", "number"].includes(typeof node.extra?.rack) && String(node.extra.rack);
  const facts = {
    UUID: mono(node.uuid),
    Rack: rack && link({ rack }, rack),
    "Network interface": node.network_interface,
    "Provision state": node.provision_state,
    Owner: node.owner,
    Lessee: node.lessee && link({ lessee: node.lessee }, node.lessee),
    Instance: node.instance_uuid && mono(node.instance_uuid),
    Maintenance: node.maintenance && (node.maintenance_reason ?? "No reason was given."),
    Description: node.description,
  };
  const pair = ([name, value]) => value && div("", html("dt", {}, name), html("dd", {}, value));
  return card("details", "Details", null, html("dl", {}, Object.entries(facts).map(pair)));
}
