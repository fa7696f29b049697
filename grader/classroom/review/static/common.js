// Students' text reaches the page only through text nodes.

const token = new URLSearchParams(location.search).get("token") ?? "";

export const getElement = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const buildUrl = (path, parameters = {}) =>
  `/api/${path}?${new URLSearchParams({ ...parameters, token })}`;

export async function sendRequest(path, parameters, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(buildUrl(path, parameters), options).catch(() => {
    throw new Error("`grader review` is not running.");
  });
  const value = await response.json();
  if (!response.ok) throw new Error(value.error);
  return value;
}

export const formatPoints = (points) => (points === null ? "–" : `${+points.toFixed(2)}`);
export const formatChange = (points) =>
  points === null ? "?" : `${points < 0 ? "−" : "+"}${formatPoints(Math.abs(points))}`;

/** Return null for empty `text`. Throws unless it is a number, with a decimal point or comma. */
export function parsePoints(text) {
  const normalized = text.trim().replace(",", ".").replace("−", "-");
  if (normalized && !/^[-+]?(\d+\.?\d*|\.\d+)$/.test(normalized))
    throw new Error(`'${text}' is not a number.`);
  return normalized ? Number(normalized) : null;
}
