// Small pieces of the interface.

import { $, add } from "../../view/elements.js";

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
export function addSvg(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  element.textContent = text;
  return setAttributes(element, attributes);
}

/** @param {SVGElement} element @param {Record<string, string | number>} attributes */
export function setAttributes(element, attributes) {
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  return element;
}

/** It leaves an element alone if its text is the same, which keeps a selection. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/** @param {string} id */
export function emptied(id) {
  $(id).replaceChildren();
  return $(id);
}

/** @param {number} share */
export const percent = share => `${Math.round(share * 100)}%`;

/** @param {Element} parent @param {string} text @param {() => void} onClick */
export function addButton(parent, text, onClick) {
  return Object.assign(add(parent, "button", text), { onclick: onClick });
}

/** A row of a list. @param {Element} list @param {string} name @param {string} note @param {() => void} onClick */
export function addRow(list, name, note, onClick) {
  const row = addButton(list, "", onClick);
  add(row, "span", name).title = name;
  add(row, "small", note);
  return row;
}

/** @param {Element} list @param {number} chosen */
export function choose(list, chosen) {
  [...list.children].forEach((row, index) => row.setAttribute("aria-pressed", String(index === chosen)));
}

/** @param {HTMLSelectElement} select @param {string[]} names @param {string} value */
export function setOptions(select, names, value) {
  select.replaceChildren(...names.map(name => new Option(name || "(none)", name)));
  select.value = value;
}

/** Hides the rows of a list that lack the text of its search box. @param {string} id */
export function applySearch(id) {
  const words = $(`${id}-search`, "input").value.toLowerCase().split(/\s+/);
  for (const row of $(id).children) {
    row.toggleAttribute("hidden", !words.every(word => row.textContent.toLowerCase().includes(word)));
  }
}

/** @type {WeakMap<Element, string>} */
const shownData = new WeakMap();

/** Fills an element anew, if the data has changed. @param {string} id @param {unknown} data @param {(element: HTMLElement) => void} fill */
export function refill(id, data, fill) {
  const key = JSON.stringify(data) ?? "";
  if (shownData.get($(id)) !== key) {
    shownData.set($(id), key);
    fill(emptied(id));
  }
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text, isError = false) {
  Object.assign($("toast"), { textContent: text, hidden: false, className: isError ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { $("toast").hidden = true; }, isError ? 10000 : 2500);
}
