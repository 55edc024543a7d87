// Elements are built from text nodes, never from markup, so that no name can act on the page.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child !== null && child !== undefined));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (text) => html("p", { class: "quiet" }, text);

export function table(headings, rows, whenEmpty) {
  if (!rows.length) return note(whenEmpty);
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, row("th", headings), rows.map((cells) => row("td", cells)));
}

// What has not changed stays, so that a refresh keeps the viewer's selection and focus.
export function show(id, ...children) {
  const target = document.getElementById(id);
  const fresh = html("div", {}, ...children);
  if (!fresh.isEqualNode(target.firstChild)) target.replaceChildren(fresh);
}
