// A node's wiring, left to right: VIF, bond, NIC, switch port. Each NIC has a row.

import { note, svg } from "./dom.js";

const HEADINGS = ["VIF", "Bond", "NIC", "Switch port"];
const [VIF, BOND, NIC, SWITCH] = HEADINGS.keys();
const [WIDTH, GAP, HEIGHT, ROW, TOP, LONGEST] = [180, 44, 42, 54, 24, 22];

const left = (column) => 1 + column * (WIDTH + GAP);
const middle = (row) => TOP + row * ROW + HEIGHT / 2;
const cut = (text) => (text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text);

function box(column, row, state, first, second) {
  const [x, y] = [left(column), middle(row)];
  return svg(
    "g",
    { class: state },
    svg("title", {}, `${first}\n${second}`),
    svg("rect", { x, y: y - HEIGHT / 2, width: WIDTH, height: HEIGHT, rx: 5 }),
    svg("text", { x: x + 8, y: y - 4 }, cut(first)),
    svg("text", { x: x + 8, y: y + 13, class: "second" }, cut(second)),
  );
}

function wire(state, [fromColumn, fromRow], [toColumn, toRow]) {
  const [x1, y1, x2, y2] = [left(fromColumn) + WIDTH, middle(fromRow), left(toColumn), middle(toRow)];
  const bend = (x1 + x2) / 2;
  return svg("path", { class: state, d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}` });
}

export function diagram(ports, groups, records) {
  if (!ports.length && !groups.length) return note("This node has no NICs.");
  const parts = HEADINGS.map((text, at) => svg("text", { x: left(at), y: 13, class: "heading" }, text));
  const on = (nic) => records.filter((each) => (each.port_uuid ?? each.portgroup_uuid) === nic.uuid);
  let rows = 0;

  // Draws the VIFs of a NIC or bond from the next free row on, and gives the state of its wire.
  function vifs(nic, place) {
    let state = "idle";
    for (const record of on(nic)) {
      const own = record.state === "attached" ? "idle" : record.state;
      parts.push(wire(own, [VIF, rows], place));
      parts.push(box(VIF, rows++, own, record.id ?? "(being made)", `${record.purpose}: ${record.state}`));
      if (own !== "idle") state = own;
    }
    return state;
  }

  function port(nic, bondState = "idle") {
    const row = rows;
    const own = vifs(nic, [NIC, row]);
    const state = own === "idle" ? bondState : own;
    const link = nic.local_link_connection;
    const about = [nic.name, nic.physical_network, nic.pxe_enabled && "PXE"].filter(Boolean);
    parts.push(box(NIC, row, state, nic.address, about.join(", ")));
    if (link.port_id) {
      parts.push(wire(state, [NIC, row], [SWITCH, row]));
      parts.push(box(SWITCH, row, state, link.port_id, link.switch_info ?? link.switch_id ?? link.hostname ?? ""));
    }
    rows = Math.max(rows, row + 1);
    return row;
  }

  for (const group of groups) {
    const row = rows;
    const members = ports.filter((nic) => nic.portgroup_uuid === group.uuid);
    const state = vifs(group, [BOND, row]);
    // A member with a VIF of its own needs the VIF column, so it starts below the bond.
    rows = members.length && !on(members[0]).length ? row : row + 1;
    parts.push(box(BOND, row, state, group.name ?? group.address ?? group.uuid, group.mode));
    for (const member of members) parts.push(wire(state, [BOND, row], [NIC, port(member, state)]));
  }
  for (const nic of ports.filter((each) => !each.portgroup_uuid)) port(nic);
  const viewBox = `0 0 ${left(SWITCH) + WIDTH + 1} ${TOP + rows * ROW}`;
  return svg("svg", { viewBox, role: "img", "aria-label": "The node's wiring" }, parts);
}
