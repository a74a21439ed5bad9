// Finds and makes elements. Text only ever enters them through textContent.

/**
 * The element with an id. The tag gives its type.
 * @template {keyof HTMLElementTagNameMap} [Tag="main"]
 * @param {string} id @param {Tag} [tag]
 */
export function $(id, tag) {
  return /** @type {HTMLElementTagNameMap[Tag]} */ (document.querySelector(`${tag ?? ""}#${id}`));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent @param {Tag} tag
 */
export function add(parent, tag, text = "", className = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text }, className ? { className } : {});
}

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
