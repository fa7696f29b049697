// Rendering one file of a submission.

import { buildUrl, createElement } from "./common.js";

function renderCode({ lines, focus }) {
  const code = createElement("div", { className: "code" });
  let previousCell = null;
  lines.forEach(([cell, number, text, isFaulty], index) => {
    if (cell !== previousCell) code.append(createElement("div", { className: "cell" }, `Cell ${cell}`));
    previousCell = cell;
    const line = createElement("div", { className: "line" }, createElement(isFaulty ? "mark" : "span", {}, text));
    line.dataset.number = number;
    line.classList.toggle("focus", index === focus);
    code.append(line);
  });
  return [code];
}

const renderBlock = ([kind, text]) =>
  kind === "image"
    ? createElement("img", { src: `data:image/png;base64,${text}`, alt: "A cell's figure" })
    : createElement("pre", { className: kind }, text);

export function renderDocument(file, key) {
  if (!file) return [createElement("p", { className: "muted" }, "The submission has no readable file.")];
  if (file.kind === "code") return renderCode(file);
  if (file.kind === "missing") return [createElement("p", { className: "warning" }, file.text)];
  const path = `attachment/${key}/${file.index}`;
  const content = {
    text: () => [createElement("pre", { className: "prose" }, file.text)],
    notebook: () => file.blocks.map(renderBlock),
    image: () => [createElement("img", { src: buildUrl(path), alt: file.name })],
    pdf: () => [createElement("iframe", { src: `${buildUrl(path)}#navpanes=0&view=FitH`, title: file.name })],
    binary: () => [createElement("p", { className: "muted" }, "This file cannot be shown here.")],
  }[file.kind]();
  const link = createElement(
    "a",
    { href: buildUrl(path, { download: 1 }), download: "" },
    `Download (${Math.ceil(file.size / 1024)} kB)`,
  );
  return [...content, createElement("p", {}, link)];
}
