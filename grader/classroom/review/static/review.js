// The page's state, and the actions that change it.

import { createElement, getElement, parsePoints, sendRequest } from "./common.js";
import { renderDocument } from "./documents.js";
import { KEEP_KEYS, renderHistory, renderPanel, renderQueue, renderTabs } from "./panel.js";

const POLL_MILLISECONDS = 3000;
const CLICK_MILLISECONDS = 500;
const FIELD_NAMES = ["score", "bonus", "comment"];
const EMPTY_DECISION = { items: [], score: null, bonus: 0, comment: "" };

let queue = { rows: [], tabs: [] };
let row = null;
let detail = { documents: [] };
let documentIndex = 0;
let shownWork = null; // identifies the row and the version of the work in `detail`
let shownComment = ""; // the stored text that the comment field began with
let pointerRelease = Promise.resolve();
let focusedElement = null;
let lastKey = "";
let editedItem = null;
const unsavedFields = new Set(); // the names of those that rendering must not overwrite

const getRowId = (each) => each && `${each.key} ${each.part}`;
const getPart = () => queue.parts[row.part];
const getGroup = () => queue.rows.filter((other) => other === row || (row.group && other.group === row.group));
const getTargets = () =>
  getElement("group").checked ? getGroup().filter((other) => other === row || other.problem !== "conflict") : [row];

// Actions run one at a time and in order, so that fast typing applies each key to the right row.
let lastTask = Promise.resolve();
let pendingCount = 0;

function enqueueTask(task, { clearsError = true } = {}) {
  pendingCount++;
  document.body.ariaBusy = true;
  lastTask = lastTask
    .then(task)
    .then(() => clearsError && !unsavedFields.size && showError(""))
    .catch((error) => showError(error.message))
    .finally(() => (document.body.ariaBusy = --pendingCount > 0));
}

function showError(message) {
  Object.assign(getElement("error"), { textContent: message, hidden: !message });
}

function requireSavedFields() {
  const [name] = unsavedFields;
  if (name && document.activeElement !== getElement(name))
    throw new Error(`The ${name} is not saved: correct it and press Enter, or press Escape in it.`);
}

async function loadQueue(name, rowId = getRowId(row)) {
  const previousName = queue.name;
  const previousIndex = queue.rows.indexOf(row);
  queue = await sendRequest("queue", name ? { name } : {});
  const isSameQueue = queue.name === previousName;
  getElement("title").textContent = document.title = queue.title;
  getElement("grader").textContent = queue.grader;
  const { rows } = queue;
  const kept = (isSameQueue || !previousName) && rows.find((each) => getRowId(each) === rowId);
  const neighbor = isSameQueue && rows[Math.min(previousIndex, rows.length - 1)];
  await showRow(kept || neighbor || rows.find((each) => each.isOpen) || rows[0]);
}

async function showRow(nextRow) {
  if (nextRow?.group !== row?.group || nextRow?.part !== row?.part) getElement("group").checked = false;
  const nextDetail = nextRow && (await sendRequest("detail", { key: nextRow.key, part: nextRow.part }));
  row = nextRow;
  renderTabs(queue, actions);
  renderQueue(queue, row, actions);
  getElement("panel").hidden = !row;
  if (!row) return getElement("document").replaceChildren("This share has no submissions.");
  detail = nextDetail;
  history.replaceState(null, "", `#${new URLSearchParams({ queue: queue.name, row: getRowId(row) })}`);
  renderPanel(row, getPart(), getGroup().length, actions);
  renderHistory(detail.history, getPart());
  FIELD_NAMES.forEach(fillField);
  const work = JSON.stringify([getRowId(row), row.work, detail.message, detail.notes]);
  if (work === shownWork) return; // keeps the scroll position
  shownWork = work;
  getElement("context").replaceChildren(
    ...detail.notes.map((note) => createElement("p", { className: "warning" }, note)),
    ...[getPart().question, detail.message].filter(Boolean).map((text) => createElement("pre", {}, text)),
  );
  showDocument(0);
}

/** Return the lines that every target has, so that a group is not sent one member's comment. */
function getSharedComment() {
  const comments = getTargets().map((target) => target.decision.comment.split("\n"));
  return row.decision.comment.split("\n").filter((line) => comments.every((lines) => lines.includes(line))).join("\n");
}

function fillField(name) {
  const field = getElement(name);
  const isForLaterRow = field === document.activeElement && pendingCount > 1;
  if (unsavedFields.has(name) || isForLaterRow) return;
  const { score, bonus } = row.decision;
  field.value = { score, bonus: bonus || null, comment: getSharedComment() }[name] ?? "";
  if (name === "comment") shownComment = field.value;
  else if (field === document.activeElement) field.select(); // typing replaces a number
}

function showDocument(index) {
  documentIndex = index;
  const buttons = detail.documents.map(({ name, kind }, n) =>
    createElement(
      "button",
      { onclick: () => showDocument(n), ariaCurrent: n === index ? "true" : null },
      kind === "notebook" ? `${name}, with text and outputs` : name,
    ),
  );
  getElement("files").replaceChildren(...buttons);
  const container = getElement("document");
  container.replaceChildren(...renderDocument(detail.documents[index], row.key));
  container.scrollTop = 0;
  container.querySelector(".focus")?.scrollIntoView({ block: "center" });
  if (!document.activeElement.matches("input, textarea")) container.focus({ preventScroll: true });
}

/** Store `update(decision, target)` for this row, or for its group. */
async function changeDecisions(update, { settlesConflict = false } = {}) {
  if (row.problem === "conflict" && !settlesConflict)
    throw new Error("Not saved. First keep one of the conflicting decisions, or clear them.");
  const changes = getTargets().map((target) => ({
    key: target.key,
    part: target.part,
    work: target.work,
    replaces: target.decisions.map((decision) => decision.id),
    ...target.decision,
    ...update(target.decision, target),
  }));
  await sendRequest("decisions", {}, changes).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  getElement("status").textContent = "Saved";
}

async function applyChange(update, options) {
  await changeDecisions(update, options);
  await loadQueue(queue.name);
}

async function saveField(name, text, previous) {
  await pointerRelease; // rendering between a press and its release would lose the click
  try {
    const value = name === "comment" ? text.trim() : parsePoints(text);
    await changeDecisions(({ comment }) => {
      if (name !== "comment") return { [name]: name === "bonus" ? (value ?? 0) : value };
      // Each member of a group keeps whatever was written for them alone.
      const replacedLines = new Set(`${previous}\n${value}`.split("\n").filter(Boolean));
      const own = comment.split("\n").filter((line) => !replacedLines.has(line)).join("\n").trim();
      return { comment: [own, value].filter(Boolean).join("\n") };
    });
  } catch (error) {
    unsavedFields.add(name);
    getElement(name).value = text;
    if (name === "comment") shownComment = previous;
    throw error;
  }
  await loadQueue(queue.name);
}

function openItemDialog(item) {
  editedItem = item;
  getElement("item-text").value = item?.text ?? "";
  getElement("item-points").value = item?.points ?? "";
  getElement("item-usage").textContent = item ? `A change applies to the ${item.count} that have it.` : "";
  getElement("item-error").textContent = "";
  getElement("item-delete").hidden = !item;
  getElement("item-dialog").showModal();
}

function saveItem(deleted) {
  const [item, text, points] = [editedItem, getElement("item-text").value, getElement("item-points").value];
  getElement("item-dialog").close();
  enqueueTask(async () => {
    try {
      const replaces = item?.edits.map((edit) => edit.id) ?? [];
      await sendRequest("rubric", {}, { part: row.part, item: item?.id ?? "", replaces, text, points: parsePoints(points) ?? 0, deleted });
    } catch (error) {
      getElement("item-error").textContent = `Not saved. ${error.message}`;
      return getElement("item-dialog").showModal();
    }
    await loadQueue(queue.name);
  });
}

function findNextOpenRow() {
  const index = queue.rows.indexOf(row);
  return [...queue.rows.slice(index + 1), ...queue.rows.slice(0, index)].find((each) => each.isOpen);
}

const tasks = {
  openQueue: (name) => loadQueue(name),
  moveQueue: (step) => loadQueue(queue.tabs.at((queue.tabs.findIndex((tab) => tab.name === queue.name) + step) % queue.tabs.length).name),
  selectRow: (target) => showRow(queue.rows.find((each) => getRowId(each) === getRowId(target)) ?? row),
  moveRow: (step) => showRow(queue.rows[queue.rows.indexOf(row) + step] ?? row),
  moveToOpenRow() {
    const tab = queue.tabs.find(({ name, open }) => open && name !== queue.name);
    const nextRow = findNextOpenRow();
    return nextRow || row.isOpen || !tab ? showRow(nextRow ?? row) : loadQueue(tab.name);
  },
  moveDocument: () => showDocument((documentIndex + 1) % (detail.documents.length || 1)),
  setGroupMode(isOn = !getElement("group").checked) {
    getElement("group").checked = isOn && getGroup().length > 1;
    fillField("comment");
  },
  toggleItem(index) {
    const id = getPart().items[index]?.id;
    if (id === undefined) return;
    const added = row.decision.items.includes(id) ? [] : [id];
    return applyChange(({ items, score }, target) => ({
      items: [...items.filter((other) => other !== id), ...added],
      score: getPart().isManual || target.automaticScore !== null ? null : score,
    }));
  },
  editItem: (index) => getPart().items[index] && openItemDialog(getPart().items[index]),
  setFraction: (fraction) => applyChange((_, target) => ({ score: fraction * target.maxScore })),
  clearDecision: () => applyChange(() => EMPTY_DECISION, { settlesConflict: true }),
  keepDecision(index) {
    if (!["conflict", "outdated"].includes(row.problem) || !row.decisions[index]) return;
    const { items, score, bonus, comment } = row.decisions[index];
    getElement("group").checked = false;
    return applyChange(() => ({ items, score, bonus, comment }), { settlesConflict: true });
  },
};

const actions = Object.fromEntries(
  Object.entries(tasks).map(([name, task]) => [
    name,
    (argument) => enqueueTask(() => (requireSavedFields(), task(argument))),
  ]),
);

function focusField(name) {
  const field = getElement(name);
  if (pendingCount && !unsavedFields.has(name)) {
    field.value = ""; // it may still be the previous row's
    if (name === "comment") shownComment = "";
    enqueueTask(() => fillField(name), { clearsError: false });
  }
  field.focus();
  if (name !== "comment") field.select();
}

const SHORTCUTS = {
  j: ["next", () => actions.moveRow(1)],
  k: ["previous", () => actions.moveRow(-1)],
  n: ["next-open", () => actions.moveToOpenRow()],
  f: ["full", () => actions.setFraction(1)],
  z: ["zero", () => actions.setFraction(0)],
  u: ["clear", () => actions.clearDecision()],
  a: ["add", () => openItemDialog(null)],
  "?": ["help-button", () => getElement("help").showModal()],
  g: [null, () => actions.setGroupMode()],
  d: [null, () => actions.moveDocument()],
  "[": [null, () => actions.moveQueue(-1)],
  "]": [null, () => actions.moveQueue(1)],
};

function handleKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea");
  const hasModifier = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr is Ctrl and Alt
  if (isTyping || hasModifier || document.querySelector("dialog[open]") || !row) return;
  const digit = event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1];
  const field = FIELD_NAMES.find((name) => name[0] === event.key);
  if (/^[1-9]$/.test(event.key)) actions.toggleItem(event.key - 1);
  else if (SHORTCUTS[event.key]) SHORTCUTS[event.key][1]();
  else if (digit && event.shiftKey) actions.editItem(digit - 1);
  else if (field) focusField(field);
  else if (KEEP_KEYS.includes(event.key)) actions.keepDecision(KEEP_KEYS.indexOf(event.key));
  else return;
  event.preventDefault();
}

function bindField(name) {
  const field = getElement(name);
  const leaveField = () => getElement("document").focus({ preventScroll: true });
  field.oninput = () => unsavedFields.add(name);
  field.onblur = () => {
    const [text, previous] = [field.value, shownComment];
    if (!unsavedFields.delete(name)) return;
    if (name === "comment") shownComment = text.trim();
    enqueueTask(() => saveField(name, text, previous));
  };
  field.onkeydown = (event) => {
    if (event.key === "Escape") {
      // A comment is kept, unless saving it has already failed.
      if (name !== "comment" || !getElement("error").hidden) unsavedFields.delete(name);
      leaveField();
      enqueueTask(() => showRow(row));
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      leaveField();
    }
  };
}

async function pollStatus() {
  const { version, isCurrent, exportError } = await sendRequest("status");
  const text = isCurrent ? "Saved, and the files are up to date" : "Saved";
  getElement("status").textContent = exportError ? `Saved, but the files are not updated: ${exportError}` : text;
  // Reloading under a grader's typing would make it replace a decision that they have not seen.
  const isEditing = document.activeElement.matches("input:not([type=checkbox]), textarea") || unsavedFields.size;
  if (version !== queue.version && !isEditing && pendingCount === 1) await loadQueue(queue.name);
}

for (const [id, action] of Object.values(SHORTCUTS)) if (id) getElement(id).onclick = action;
FIELD_NAMES.forEach(bindField);
getElement("group").onchange = ({ target }) => {
  target.checked = !target.checked; // until the pending actions, which predate the click, are done
  actions.setGroupMode(!target.checked);
};
getElement("item-form").onsubmit = (event) => (event.preventDefault(), saveItem(false));
getElement("item-delete").onclick = () => saveItem(true);
getElement("item-cancel").onclick = () => getElement("item-dialog").close();
addEventListener("keydown", handleKey);
// The PDF viewer takes the focus to report an error, and would swallow the next keys.
addEventListener("focusin", ({ target }) => (focusedElement = target));
addEventListener("keydown", ({ key }) => (lastKey = key));
addEventListener("blur", () =>
  setTimeout(() => {
    const isStolen = document.activeElement.matches("iframe") && !getElement("document").matches(":hover");
    if (isStolen && lastKey !== "Tab") (focusedElement?.isConnected ? focusedElement : getElement("document")).focus();
  }),
);
addEventListener("pointerdown", () => {
  pointerRelease = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, CLICK_MILLISECONDS);
  });
});
addEventListener("beforeunload", (event) => (unsavedFields.size || pendingCount > 1) && event.preventDefault());
setInterval(() => pendingCount || enqueueTask(pollStatus, { clearsError: false }), POLL_MILLISECONDS);

const position = new URLSearchParams(location.hash.slice(1));
enqueueTask(() => loadQueue(position.get("queue"), position.get("row")));
