// The list of switches, and one switch's ports. The inventory tells of every switch that a NIC
// names; /v1/switches adds what the service wants and reads on those that it is configured for.

import { get, optional, path } from "./api.js";
import { div, html, p, span } from "./dom.js";
import {
  badge,
  byVlan,
  card,
  clock,
  command,
  dotted,
  empty,
  inOrder,
  link,
  mono,
  networkChip,
  nodeLink,
  nodeWord,
  pager,
  plural,
  quiet,
  shortIds,
  table,
  title,
  toneOf,
  vifState,
  worstTone,
} from "./parts.js";

// More than a chassis has ports. Only a dummy switch id, shared by a fleet, needs a second page.
const NODES = 500;
const LEGEND = { good: "active", busy: "changing", bad: "failed", warn: "drift", idle: "idle" };

const configured = async (query) => (await optional(get("switches", query)))?.switches ?? [];
export const unreachable = () => configured({ reachable: "false" });
const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

function reachability(known) {
  if (known.reachable === null) return badge("not checked yet");
  return known.reachable ? badge("reachable", "good") : badge("unreachable", "bad");
}

const roleOf = (known) => `${known.mode === "manage" ? "managed" : "verified"} by ${known.driver}`;

export const switchListView = {
  tab: "switches",
  title: () => "Switches",

  // Listing the switches reads every port of the fleet, so it is done once for each visit.
  async load(place, before) {
    if (before) return before;
    const [known, cabled] = await Promise.all([configured(), get("cables/switches")]);
    return { known, cabled, countedAt: Date.now() };
  },

  draw(place, { known, cabled, countedAt, unreachable: down }) {
    const unconfigured = cabled.switches.filter(
      (each) => !known.some(({ name }) => sameName(name, each.name)),
    );
    const all = [...known, ...unconfigured].sort((a, b) => inOrder(a.name, b.name));
    const item = (each) => {
      const cables = cabled.switches.find(({ name }) => sameName(name, each.name))?.cables;
      return html(
        "li",
        { "data-key": each.name },
        link(
          { switch: each.name },
          [
            span("name", each.name),
            " ",
            down.some(({ name }) => name === each.name) && badge("unreachable", "bad"),
            " ",
            quiet(dotted(cables && plural(cables, "cable"), each.driver && roleOf(each))),
          ],
          { class: "tile" },
        ),
      );
    };
    return [
      title(
        "Switches",
        all.length > 0 &&
          quiet(
            `${plural(all.length, "switch", "switches")}; cables were counted at `,
            clock(countedAt),
          ),
      ),
      all.length
        ? html("ul", { class: "switches" }, all.map(item))
        : card(
            "none",
            "There are no switches yet",
            null,
            empty(
              "A switch appears here once a NIC names it in its link, as the column switch_info of a cabling sheet does.",
            ),
          ),
    ];
  },
};

export const switchView = {
  tab: "switches",
  title: (place, data) => `Switch ${data?.name ?? place.switch}`,

  async load(place) {
    const page = await get("cables", { switch: place.switch, marker: place.after, limit: NODES });
    const known = page.configured_as && (await optional(get(path("switches", page.configured_as))));
    return { page, name: page.configured_as ?? place.switch, known };
  },

  draw(place, { page, name, known }) {
    const ports = merged(page.cables, known?.ports ?? []);
    const next = page.next && new URL(page.next).searchParams.get("marker");
    const drifted = ports.filter((port) => port.drift).length;
    const about = known
      ? [reachability(known), quiet(roleOf(known))]
      : quiet("From the service’s records. With no reading of the switch, drift cannot be shown.");
    const columns = {
      port: "Port",
      node: "Node",
      state: "State",
      networks: "Networks",
      ...(known && { wanted: "Wanted", seen: known.reachable ? "Seen" : "Last seen" }),
      ...(drifted > 0 && { drift: "Drift" }),
      nic: "NIC",
    };
    return [
      title(name, about),
      known?.reason &&
        html(
          "p",
          { class: `notice ${known.reachable === false ? "bad" : "busy"}`, id: "reason" },
          known.reason,
        ),
      card(
        "ports",
        dotted(
          plural(ports.length, "port"),
          drifted > 0 && `${drifted} with drift`,
          next && "more follow",
        ),
        [
          known?.checked_at &&
            quiet(known.reachable ? "Read at " : "Last tried at ", clock(known.checked_at)),
          page.cables.length > 0 && link({ on_switch: place.switch }, "List its nodes"),
        ],
        ports.length
          ? [
              faceplate(ports),
              table(
                "ports",
                columns,
                ports.map((port) => row(port, columns)),
              ),
            ]
          : empty("No NIC that you may see is cabled to a switch of this name."),
        pager(place, "after", next, "ports"),
      ),
    ];
  },
};

function merged(cables, read) {
  const on = (id) => read.find((port) => port.port_id === id);
  const rest = read.filter((port) => !cables.some((cable) => cable.port_id === port.port_id));
  return [...cables.map((cable) => ({ ...on(cable.port_id), ...cable })), ...rest]
    .map((port) => ({ vifs: [], ...port, port_id: port.port_id ?? "?" }))
    .sort((a, b) => inOrder(a.port_id, b.port_id));
}

function stateOf(port) {
  if (port.role === "uplink") return "uplink";
  const states = port.vifs.map((vif) => vifState(vif, port.node_state));
  const tone = worstTone(states);
  if (tone !== "idle") return states.find((state) => toneOf(state) === tone);
  return port.node_state === "failed" ? "node failed" : port.node_state ? "idle" : "";
}

function toneOfPort(port) {
  const tone = stateOf(port) === "node failed" ? "bad" : toneOf(stateOf(port));
  return port.drift && tone !== "bad" ? "warn" : tone;
}

const onTheWire = (port) => port.vifs.filter((vif) => vif.state !== "attached");

// Each port's number and VLAN, in a row for each stem such as "Ethernet1/". The table says the same
// in words, so keyboards and screen readers are spared these.
function faceplate(all) {
  // An uplink is not idle, and has too many VLANs to show here.
  const ports = all.filter((port) => port.role !== "uplink" || port.drift);
  if (!ports.length) return null;
  const stem = (port) => port.port_id.replace(/\d+$/, "");
  const jack = (port) => {
    const vlans = onTheWire(port)
      .flatMap((vif) => [vif, ...vif.subports])
      .map((each) => each.vlan)
      .filter(Boolean);
    const content = [
      span("number", port.port_id.slice(stem(port).length) || "·"),
      span("vlan", vlans.length ? `${vlans[0]}${vlans.length > 1 ? "+" : ""}` : "–"),
    ];
    const words = [port.port_id, port.node_name ?? port.node_uuid, stateOf(port), port.drift]
      .filter(Boolean)
      .join(" · ");
    const attributes = { class: `jack ${toneOfPort(port)}`, title: words, tabindex: -1 };
    return port.node_uuid
      ? link({ node: port.node_name ?? port.node_uuid }, content, attributes)
      : html("span", attributes, content);
  };
  const stems = [...new Set(ports.map(stem))];
  const present = Object.keys(LEGEND).filter((tone) =>
    ports.some((port) => toneOfPort(port) === tone),
  );
  return html(
    "div",
    { class: "faceplate", "aria-hidden": "true" },
    stems.map((each) =>
      div(
        "module",
        p("quiet small", mono(each)),
        div("jacks", ports.filter((port) => stem(port) === each).map(jack)),
      ),
    ),
    p(
      "key quiet small",
      "Each port’s number and VLAN ",
      present.map((tone) => badge(LEGEND[tone], tone)),
    ),
  );
}

function vlans(carried) {
  if (!carried) return quiet("unknown");
  const tagged =
    carried.tagged_vlans.length > 0 &&
    `${carried.native_vlan ? "+ " : ""}${carried.tagged_vlans.join(", ")} tagged`;
  const parts = [carried.native_vlan, tagged].filter(Boolean);
  return parts.length ? parts.map((each) => [span("vlans", each), " "]) : "none";
}

function row(port, columns) {
  const networks = onTheWire(port).map((vif) => [
    networkChip(
      vif.network?.name || (vif.purpose === "tenant" ? shortIds(vif.id) : vif.purpose),
      !columns.seen && vif.vlan,
      vif.tagged,
    ),
    vif.subports.toSorted(byVlan).map((each) => networkChip(each.network_name, each.vlan, true)),
  ]);
  const drift = port.drift && [
    p("warn toned", port.drift),
    // No repair helps with a port that the switch does not have.
    port.node_uuid &&
      port.seen &&
      command("repair", "--node", nodeWord(port.node_uuid, port.node_name)),
  ];
  return {
    key: `${port.port_id} ${port.port_uuid}`,
    cells: [
      mono(port.port_id),
      port.node_uuid && nodeLink(port.node_uuid, port.node_name),
      stateOf(port) && badge(stateOf(port), stateOf(port) === "node failed" ? "bad" : undefined),
      networks,
      ...(columns.seen ? [port.wanted && vlans(port.wanted), vlans(port.seen)] : []),
      ...(columns.drift ? [drift] : []),
      port.address && [
        mono(port.address),
        (port.portgroup_uuid || port.bond) && quiet(" in a bond"),
      ],
    ],
  };
}
