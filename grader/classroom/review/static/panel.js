// Rendering the queue and the decision. The callbacks in `actions` change them.

import { createElement, formatChange, formatPoints, getElement } from "./common.js";

export const KEEP_KEYS = "qwer";
const PROBLEMS = {
  conflict: "These decisions conflict, so the part is unmarked. Keep one, or clear them.",
  outdated: "This was decided on other work or another maximum, and is not applied.",
  rubric: "A rubric item has no agreed points, so the part is unmarked. Edit the item.",
};

const createKey = (key) => key && createElement("kbd", {}, key);

function describeDecision(decision, part) {
  const items = decision.items.map((id) => part.items.find((item) => item.id === id)?.text ?? "a deleted item");
  const parts = [
    decision.score !== null && `score ${formatPoints(decision.score)}`,
    ...items,
    decision.bonus && `bonus ${formatPoints(decision.bonus)}`,
    decision.comment && `“${decision.comment}”`,
  ];
  const time = new Date(decision.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `${decision.grader}, ${time}: ${parts.filter(Boolean).join("; ") || "cleared"}`;
}

export function renderTabs(queue, actions) {
  const tabs = queue.tabs.map(({ name, open }) =>
    createElement(
      "button",
      { onclick: () => actions.openQueue(name), ariaCurrent: name === queue.name ? "page" : null },
      name,
      open ? createElement("b", { title: `${open} left` }, open) : "",
    ),
  );
  getElement("tabs").replaceChildren(...tabs);
}

export function renderQueue(queue, current, actions) {
  const groups = Map.groupBy(queue.rows, (row) => row.group);
  const hasGroups = [...groups].some(([id, rows]) => id && rows.length > 1);
  const elements = [];
  let previousHeading = null;
  for (const row of queue.rows) {
    const size = row.group ? groups.get(row.group).length : 1;
    const ungrouped = row.status === "passed" ? "Passed" : "Others";
    const heading = size > 1 ? row.group : ungrouped;
    if (hasGroups && heading !== previousHeading)
      elements.push(createElement("h3", { title: row.groupLabel }, size > 1 ? `${size} × ${row.groupLabel}` : heading));
    previousHeading = heading;
    const button = createElement(
      "button",
      { onclick: () => actions.selectRow(row), ariaCurrent: row === current ? "true" : null },
      createElement("span", {}, row.label, row.part !== queue.name && ` ${row.part}`),
      createElement("b", {}, row.problem ? "!" : formatPoints(row.score)),
    );
    button.classList.toggle("open", row.isOpen);
    button.classList.toggle("decided", row.decisions.length > 0);
    elements.push(button);
  }
  getElement("queue").replaceChildren(...elements);
  getElement("queue").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function renderProblem(row, part, actions) {
  const choices = (row.problem === "rubric" ? [] : row.decisions).map((decision, index) =>
    createElement(
      "button",
      { onclick: () => actions.keepDecision(index) },
      createKey(KEEP_KEYS[index]),
      ` Keep ${describeDecision(decision, part)}`,
    ),
  );
  getElement("problem").hidden = !row.problem;
  getElement("problem").replaceChildren(createElement("p", {}, PROBLEMS[row.problem]), ...choices);
}

function renderItem(item, index, row, actions) {
  const edits = item.edits.map((edit) => `${edit.grader} ${edit.points === null ? "deleted it" : `set ${formatChange(edit.points)}`}`);
  const problem = item.points === null && (edits.length > 1 ? edits.join(", ") : "No longer in checks.py");
  return createElement(
    "li",
    {},
    createElement(
      "button",
      { className: "item", ariaPressed: row.decision.items.includes(item.id), onclick: () => actions.toggleItem(index) },
      createKey(index < 9 && `${index + 1}`),
      createElement("b", {}, formatChange(item.points)),
      createElement("span", {}, item.text, problem && createElement("small", { className: "warning" }, problem)),
    ),
    createElement("button", { onclick: () => actions.editItem(index), ariaLabel: `Edit ${item.text}` }, "Edit"),
  );
}

function describeStart(row, part) {
  if (row.decision.score !== null) return "The score is set, so the items are only comments.";
  if (part.isManual) return `The score starts at ${part.startsAtMaximum ? formatPoints(row.maxScore) : 0}.`;
  if (row.automaticScore === null) return "There is no automatic score: give one.";
  return `The score starts at the automatic one, ${formatPoints(row.automaticScore)}.`;
}

export function renderPanel(row, part, groupSize, actions) {
  getElement("subject").textContent = `${row.label} · ${row.part}`;
  getElement("total").textContent = `${formatPoints(row.score)} / ${formatPoints(row.maxScore)}`;
  getElement("group-label").hidden = groupSize < 2;
  getElement("group-text").textContent = `Decide for all ${groupSize} in this group`;
  getElement("start").textContent = describeStart(row, part);
  getElement("rubric").replaceChildren(...part.items.map((item, index) => renderItem(item, index, row, actions)));
  renderProblem(row, part, actions);
}

export function renderHistory(history, part) {
  const entries = history.map((decision) => createElement("li", {}, describeDecision(decision, part)));
  getElement("history").hidden = !entries.length;
  getElement("history").querySelector("ul").replaceChildren(...entries);
}
