"use strict";
const $ = (id) => document.getElementById(id);
const { title, documents, pairs } = JSON.parse($("data").textContent);
const panes = [...document.querySelectorAll("section")].map((section) => ({
  heading: section.firstChild,
  code: section.lastChild,
  rows: [],
}));
const MIN_RARITY = 0.4;

// Strings become text nodes, so nothing that a student wrote is ever parsed as markup.
function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
const normalizeText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const getPairIndex = () => (pairs[location.hash.slice(1) - 1] ? location.hash.slice(1) - 1 : 0);

const links = pairs.map((pair, index) => {
  const [first, second] = pair.documents.map((id) => documents[id]);
  const names = createElement("span", {}, first.name, createElement("br", {}), second.name);
  const percent = createElement("b", {}, formatPercent(pair.similarity));
  const words = normalizeText([first.name, first.details, second.name, second.details].join(" "));
  return createElement("a", { href: `#${index + 1}`, words }, percent, names);
});

function alignLines(side, line, otherLine) {
  const [pane, other] = [panes[side], panes[1 - side]];
  for (const row of document.querySelectorAll(".selected")) row.classList.remove("selected");
  for (const row of [pane.rows[line], other.rows[otherLine]]) row.classList.add("selected");
  other.code.scrollTop =
    other.rows[otherLine].offsetTop - (pane.rows[line].offsetTop - pane.code.scrollTop);
}

function renderPane(side, { name, details, lines, headings, starter }, matches) {
  const pane = panes[side];
  let firstLine = 0;
  pane.heading.replaceChildren(name, createElement("span", { className: "muted" }, ` ${details}`));
  pane.code.replaceChildren();
  pane.rows = lines.map((text, line) => {
    if (line in headings) {
      firstLine = line;
      pane.code.append(createElement("h4", {}, headings[line]));
    }
    const row = pane.code.appendChild(createElement("div", {}, text));
    row.dataset.number = line - firstLine + 1;
    return row;
  });
  for (const line of starter) pane.rows[line].className = "starter";
  for (const [line, otherLine, rarity] of matches) {
    pane.rows[line].className = rarity >= MIN_RARITY ? "match rare" : "match";
    pane.rows[line].onclick = () => alignLines(side, line, otherLine);
  }
  pane.code.scrollTop = 0;
}

function showPair() {
  const index = getPairIndex(),
    pair = pairs[index];
  links.forEach((link, n) => (link.ariaCurrent = n === index ? "true" : null));
  links[index].scrollIntoView({ block: "nearest" });
  $("evidence").textContent = `${formatPercent(pair.similarity)} similar: ${pair.evidence}`;
  pair.documents.forEach((id, side) => renderPane(side, documents[id], pair.matches[side]));
  const [matches] = pair.matches;
  const first = matches.find(([, , rarity]) => rarity >= MIN_RARITY) ?? matches[0];
  if (!first) return;
  panes[0].code.scrollTop = panes[0].rows[first[0]].offsetTop - 80;
  alignLines(0, first[0], first[1]);
}

function filterPairs() {
  const words = normalizeText($("search").value).split(/\s+/);
  $("pairs").replaceChildren(...links.filter((link) => words.every((w) => link.words.includes(w))));
}

document.title = $("title").textContent = `${title}: similar submissions`;
$("search").oninput = filterPairs;
filterPairs();
if (pairs.length) {
  showPair();
  onhashchange = showPair;
  onkeydown = ({ key, target, ctrlKey, metaKey }) => {
    if (target === $("search") || ctrlKey || metaKey || !["j", "k"].includes(key)) return;
    const link = links[getPairIndex()];
    if (!link.isConnected) $("pairs").firstChild?.click();
    else (key === "j" ? link.nextSibling : link.previousSibling)?.click();
  };
}
