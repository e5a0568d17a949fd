// Users' text reaches the page only as text nodes and attribute values, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A right-to-left name must not reorder what stands beside it.
const named = (name) => html("bdi", { class: "name", title: name }, name);
const counted = new Intl.NumberFormat("en").format;
const points = (rating) => String(Math.round(rating));
const day = (milliseconds) => new Date(milliseconds).toISOString().split("T")[0];

// Spreading a long column into Math.min would overflow the stack.
function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

function scale([low, high], start, stop) {
  return (value) => start + (stop - start) * (high > low ? (value - low) / (high - low) : 0.5);
}
