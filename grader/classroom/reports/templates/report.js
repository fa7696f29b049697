"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { students, exercises, messages, maxScore } = data;
const graded = students.filter((student) => student.score !== null);
const studentsById = new Map(students.map((student) => [student.id, student]));
const BIN_COUNT = 10,
  MAX_LISTED = 8,
  PAGE_SIZE = 200;

// Strings become text nodes, so nothing that a student wrote is ever parsed as markup.
function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
const formatPoints = (n) => (n === null ? "–" : String(Math.round(n * 100) / 100));
const formatStudentCount = (n) => `${n} student${n === 1 ? "" : "s"}`;
const createMutedText = (text) => createElement("span", { className: "muted" }, text);
const createLine = (...cells) => createElement("div", { className: "line" }, ...cells);
const createBar = (fraction) =>
  createElement(
    "div",
    { className: "bar" },
    createElement("i", { style: `width:${100 * fraction}%` }),
  );
const createButton = (onclick, ...children) => createElement("button", { onclick }, ...children);
// Letters such as ł, ø and ß have no decomposition, but collation knows their base letters.
const baseCollator = new Intl.Collator("en", { sensitivity: "base" });
const BASE_LETTERS = [..."abcdefghijklmnopqrstuvwxyz", "ae", "oe", "ss"];
const findBaseLetter = (letter) =>
  ({ ı: "i", þ: "th" })[letter] ??
  BASE_LETTERS.find((base) => !baseCollator.compare(base, letter)) ??
  letter;
const normalizeText = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/(?![a-z])\p{Script=Latin}/gu, findBaseLetter);
const formatFullName = (student) =>
  student.name && !student.id.includes(student.name)
    ? `${student.name} (${student.id})`
    : student.id;
const getStudents = (rows) => rows.map((row) => students[row]);

function renderList(id, items, createItem, emptyText) {
  const container = $(id);
  container.append(...items.slice(0, MAX_LISTED).map(createItem));
  if (!items.length) container.append(createMutedText(emptyText));
  if (items.length <= MAX_LISTED) return;
  const more = createButton(() => {
    more.remove();
    for (const item of items.slice(MAX_LISTED)) container.append(createItem(item));
  }, `Show all ${items.length}`);
  container.append(more);
}

function renderStatistics() {
  const scores = graded.map((student) => student.score).sort((a, b) => a - b),
    n = scores.length;
  const statistics = {
    Marked: `${n} of ${students.length}`,
    Mean: n ? (scores.reduce((a, b) => a + b) / n).toFixed(1) : "–",
    Median: formatPoints(n ? (scores[(n - 1) >> 1] + scores[n >> 1]) / 2 : null),
    [`Full marks (${formatPoints(maxScore)})`]: scores.filter((score) => score >= maxScore).length,
    "To look at": data.warnings.length,
  };
  for (const [name, value] of Object.entries(statistics))
    $("statistics").append(
      createElement("div", {}, createElement("dt", {}, name), createElement("dd", {}, value)),
    );
}

function renderDistribution() {
  const bins = Array.from({ length: BIN_COUNT }, () => []);
  for (const student of graded)
    bins[Math.min(BIN_COUNT - 1, Math.floor((BIN_COUNT * student.score) / maxScore))].push(student);
  const maxBinSize = Math.max(1, ...bins.map((bin) => bin.length));
  bins.forEach((bin, n) => {
    const from = formatPoints((n * maxScore) / BIN_COUNT),
      to = formatPoints(((n + 1) * maxScore) / BIN_COUNT);
    const label = n < BIN_COUNT - 1 ? `Scores from ${from} to under ${to}` : `Scores from ${from}`;
    const column = createElement("i", { style: `height:${(75 * bin.length) / maxBinSize}%` });
    const button = createButton(
      () => applyFilter(label, bin),
      createElement("b", {}, bin.length || ""),
      column,
      createMutedText(`${from}+`),
    );
    button.title = button.ariaLabel = `${label}: ${formatStudentCount(bin.length)}`;
    $("distribution").append(button);
  });
}

function renderExercises() {
  exercises.forEach(({ name }, n) => {
    const evaluated = students.filter((student) => student.results[n][0] !== "unmarked");
    const failed = evaluated.filter((student) => student.results[n][0] !== "passed");
    const rate = evaluated.length && 1 - failed.length / evaluated.length;
    const title = createButton(
      () => applyFilter(`Did not pass ${name}`, failed),
      createElement("code", {}, name),
    );
    $("exercises").append(
      createLine(title, createBar(rate), evaluated.length ? `${Math.round(100 * rate)}%` : "–"),
    );
  });
}

function createGroupLine(label, rows, largest, description) {
  const count = createButton(
    () => applyFilter(label, getStudents(rows)),
    formatStudentCount(rows.length),
  );
  return createLine(count, createBar(rows.length / largest.rows.length), description);
}

// A general pattern has no hint of its own, so this shows one student's feedback.
function createPatternDetails(id, rows) {
  const [, , message] = students[rows[0]].results.find((result) => result[3].includes(id));
  return createElement(
    "details",
    {},
    createElement("summary", {}, "A general pattern, which the course does not name yet."),
    createElement("pre", {}, messages[message]),
  );
}

function createMisconceptionLine({ ids, hint, rows, exercises: exerciseNames }) {
  const description = createElement(
    "div",
    {},
    hint === null ? createPatternDetails(ids[0], rows) : createElement("div", {}, hint),
    createMutedText(`${ids.join(", ")} in ${exerciseNames.join(", ")}`),
  );
  return createGroupLine(ids.join(", "), rows, data.misconceptions[0], description);
}

function createUndiagnosedLine({ exercise, rows }) {
  const { name } = exercises[exercise],
    message = messages[students[rows[0]].results[exercise][2]];
  const summary = createElement(
    "summary",
    {},
    createElement("code", {}, name),
    " ",
    message.split("\n")[0],
  );
  const description = createElement("details", {}, summary, createElement("pre", {}, message));
  return createGroupLine(
    `The same wrong outputs in ${name}`,
    rows,
    data.undiagnosed[0],
    description,
  );
}

function createWarningLine([subjectId, text]) {
  const subject = studentsById.has(subjectId)
    ? createButton(() => showFeedback(studentsById.get(subjectId)), subjectId)
    : createElement("span", {}, subjectId);
  return createLine(subject, createElement("span", {}, text));
}

function createIdenticalLine([ids, lineCount]) {
  const members = ids.map((id) => studentsById.get(id)).filter(Boolean);
  const count = createButton(
    () => applyFilter("Identical code", members),
    formatStudentCount(ids.length),
  );
  return createLine(
    count,
    createElement("span", {}, `Identical code (${lineCount} lines): ${ids.join(", ")}`),
  );
}

function createPairLine([ids, similarity, evidence], index) {
  const href = `similarity.html#${index + 1}`;
  return createLine(
    createElement("b", {}, `${Math.round(100 * similarity)}%`),
    createElement(
      "span",
      {},
      createElement("a", { href }, ids.join(" and ")),
      createMutedText(` ${evidence}`),
    ),
  );
}

function renderSimilarity() {
  const { identical, pairs, isStale } = JSON.parse($("similarity-data").textContent);
  $("similarity-status").textContent = !pairs
    ? "Only identical code is listed. Run `grader similarity` to find disguised copies."
    : isStale
      ? "Submissions have changed since these pairs were ranked: run `grader similarity` again."
      : "Similarity is not proof of copying. Click a pair to read it side by side.";
  renderList("identical", identical, createIdenticalLine, pairs ? "" : "None is identical.");
  if (pairs) renderList("similar", pairs.map(createPairLine), (line) => line, "There are none.");
}

function showFeedback(student) {
  const total =
    student.score === null
      ? "not marked"
      : `${formatPoints(student.score)} / ${formatPoints(maxScore)}`;
  const parts = [
    createElement("h2", {}, `${formatFullName(student)}: ${total}`),
    createElement("p", { className: "muted" }, student.details),
  ];
  for (const note of student.notes) parts.push(createElement("p", { className: "unmarked" }, note));
  for (const [reason, change, score] of student.adjustments) {
    const setText = score === null ? "" : `Set to ${formatPoints(score)}. `;
    const changeText = change ? `${change > 0 ? "+" : ""}${formatPoints(change)}: ` : "";
    parts.push(createElement("p", {}, createElement("b", {}, setText + changeText), reason));
  }
  let previousMessage = null;
  student.results.forEach(([status, score, text], n) => {
    const heading = ` ${exercises[n].name}, ${formatPoints(score)} / ${formatPoints(exercises[n].maxScore)}`;
    parts.push(
      createElement("h3", {}, createElement("span", { className: status }, status), heading),
    );
    if (messages[text] && !(status === "unmarked" && text === previousMessage))
      parts.push(createElement("pre", {}, messages[text]));
    previousMessage = text;
  });
  $("feedback-body").replaceChildren(...parts);
  $("feedback").showModal();
  $("feedback").scrollTop = 0;
}

const view = { filtered: students, limit: PAGE_SIZE, column: 0, direction: 1 };
const collator = new Intl.Collator(undefined, { numeric: true });
const STATUS_TAGS = ["unmarked", "late", "adjusted"];
const formatTags = (student) =>
  [
    student.score === null && "unmarked",
    student.late && "late",
    student.adjustments.length > student.late && "adjusted",
    ...student.mistakes,
  ]
    .filter(Boolean)
    .join(", ");
const columns = [
  ["Student", (student) => student.name || student.id],
  ["Score", (student) => student.score ?? -1],
  ...exercises.map(({ name }, n) => [
    name.replaceAll("_", "_\u200b"),
    (student) => student.results[n][1] ?? -1,
  ]),
  ["Notes", formatTags],
];

function applyFilter(label, subset) {
  Object.assign(view, { filtered: subset, limit: PAGE_SIZE });
  Object.assign($("filter"), { hidden: !label, textContent: `${label} ✕` });
  $("search").value = "";
  renderStudents();
  if (label) $("class").scrollIntoView();
}

function createStudentRow(student) {
  return createElement(
    "tr",
    {},
    createElement(
      "td",
      {},
      createButton(() => showFeedback(student), formatFullName(student)),
    ),
    createElement("td", {}, createElement("b", {}, formatPoints(student.score))),
    ...student.results.map(([status, score]) =>
      createElement("td", { className: status, title: status }, formatPoints(score)),
    ),
    createElement("td", { className: "muted" }, formatTags(student)),
  );
}

// A status matches only as a whole word, so that "late" does not find Slater.
function matchesWord(student, word) {
  student.text ??= normalizeText(`${student.id} ${student.name} ${formatTags(student)}`);
  return STATUS_TAGS.includes(word)
    ? student.text.split(/[\s,]+/).includes(word)
    : student.text.includes(word);
}

function renderStudents() {
  const words = normalizeText($("search").value).split(/\s+/),
    key = columns[view.column][1];
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  const matches = view.filtered
    .filter((student) => words.every((word) => matchesWord(student, word)))
    .sort((a, b) => view.direction * compare(key(a), key(b)));
  $("students").replaceChildren(...matches.slice(0, view.limit).map(createStudentRow));
  $("count").textContent = formatStudentCount(matches.length);
  Object.assign($("more"), {
    hidden: matches.length <= view.limit,
    textContent: `Show all ${matches.length}`,
  });
  [...$("columns").children].forEach((th, n) => {
    th.ariaSort = n !== view.column ? null : view.direction > 0 ? "ascending" : "descending";
  });
}

function sortByColumn(column) {
  Object.assign(view, { column, direction: column === view.column ? -view.direction : 1 });
  renderStudents();
}

document.title = $("title").textContent = `${data.title}: class report`;
$("columns").append(
  ...columns.map(([title], n) =>
    createElement(
      "th",
      {},
      createButton(() => sortByColumn(n), title),
    ),
  ),
);
$("search").oninput = () => {
  view.limit = PAGE_SIZE;
  renderStudents();
};
$("more").onclick = () => {
  view.limit = Infinity;
  renderStudents();
};
$("filter").onclick = () => applyFilter("", students);
renderStatistics();
renderDistribution();
renderExercises();
renderList("misconceptions", data.misconceptions, createMisconceptionLine, "None was found.");
renderList("undiagnosed", data.undiagnosed, createUndiagnosedLine, "There are none.");
renderList("warnings", data.warnings, createWarningLine, "Nothing.");
renderSimilarity();
renderStudents();
