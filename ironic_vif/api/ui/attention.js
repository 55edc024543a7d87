// What needs an operator: unreachable switches, failed nodes, stuck work, lost VIFs and findings.

import { get } from "./api.js";
import { html } from "./dom.js";
import {
  PAGE,
  card,
  dotted,
  empty,
  extent,
  inOrder,
  onePage,
  pageNumber,
  pager,
  plural,
  title,
} from "./parts.js";
import {
  auditButton,
  auditOutcome,
  findingEntry,
  findings,
  problemList,
  problemsOf,
  switchEntry,
  wasAudited,
} from "./problems.js";

export const attentionView = {
  tab: "attention",
  title: () => "Attention",
  load: (place) => get("attention", { marker: place.after, limit: PAGE + 1 }),

  draw(place, data) {
    const jump = (id, text) =>
      html("button", { class: "plain", "data-do": "jump", "data-to": id }, text);
    const count = findings("").length;
    const jumps = dotted(
      data.unreachable.length > 0 &&
        jump("switches", plural(data.unreachable.length, "switch", "switches")),
      jump("nodes", plural(data.total, "node")),
      count > 0 && jump("findings", plural(count, "finding")),
    );
    return [
      title(
        "Attention",
        html("span", { class: "quiet" }, jumps),
        auditButton("", "Audit the fleet"),
      ),
      data.unreachable.length > 0 &&
        card("switches", "Switches", null, problemList(data.unreachable.map(switchEntry))),
      troubledNodes(place, data),
      auditFindings(place),
    ];
  },
};

function troubledNodes(place, data) {
  const [nodes, next] = onePage(data.nodes, (node) => node.uuid);
  const range = extent(place, "after", nodes.length, next, data.total);
  const none = place.after
    ? "No more nodes need attention."
    : "No node has failed, is stuck, or has lost a VIF.";
  return card(
    "nodes",
    range ? `Nodes ${range}` : "Nodes",
    null,
    nodes.length ? problemList(nodes.map((node) => problemsOf(node, true))) : empty(none),
    pager(place, "after", next, "nodes"),
  );
}

function auditFindings(place) {
  const name = (finding) => finding.node_name ?? finding.node_uuid ?? "";
  const all = findings("").sort((a, b) => inOrder(name(a), name(b)));
  // Findings are kept only while the page is open, so a link may name a page that is not there.
  const here =
    (pageNumber(place, "findings") - 1) * PAGE < all.length
      ? place
      : { ...place, findings: null, findings_n: null };
  const [shown, next] = onePage(
    all.slice((pageNumber(here, "findings") - 1) * PAGE),
    (finding) => finding.id,
  );
  const range = extent(here, "findings", shown.length, next, all.length);
  return card(
    "findings",
    range ? `Audit findings ${range}` : "Audit findings",
    wasAudited("") && auditButton("", "Audit again"),
    auditOutcome(""),
    shown.length > 0 && problemList(shown.map((each) => findingEntry(each, true))),
    pager(here, "findings", next, "findings"),
  );
}
