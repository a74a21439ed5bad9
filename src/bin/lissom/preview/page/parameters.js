// A control for each of a graph's parameters, and buttons for its slots.

import { add } from "../../view/elements.js";
import { send } from "./connection.js";
import { addButton, setOptions } from "./dom.js";

/** @import { Graph, Parameter } from "./protocol.js" */

/** Returns what shows a value in it. @param {Element} list @param {Parameter} parameter @returns {(value: number) => void} */
function addParameter(list, { name, kind, is_driven, range: [min, max] }) {
  const row = Object.assign(add(list, "fieldset", "", "parameter"), { disabled: is_driven });
  add(row, "span", name).title = is_driven ? `${name} is set by the graph` : name;
  const set = (/** @type {number} */ value) => Number.isFinite(value) && send({ type: "set_parameter", name, value });
  if (kind === "trigger") {
    const button = Object.assign(addButton(row, "Fire", () => set(1)), { ariaLabel: `Fire ${name}` });
    return value => button.classList.toggle("lit", value !== 0);
  }
  if (kind === "bool") {
    const box = Object.assign(add(row, "input"), { type: "checkbox", ariaLabel: name, onchange: () => set(Number(box.checked)) });
    return value => { box.checked = value !== 0; };
  }
  const step = kind === "int" ? "1" : "any", ends = kind === "int" ? { min: Math.floor(min), max: Math.ceil(max) } : { min, max };
  const number = Object.assign(add(row, "input"), { type: "number", step, ariaLabel: name });
  const slider = Object.assign(add(row, "input"), { type: "range", step, ariaLabel: `${name} slider` }, ends);
  number.onchange = () => set(number.valueAsNumber);
  slider.oninput = () => set(slider.valueAsNumber);
  // A damped value lags behind the control that is setting it.
  return value => {
    if (!slider.matches(":active")) {
      slider.valueAsNumber = value;
    }
    if (document.activeElement !== number) {
      number.value = value.toFixed(kind === "int" ? 0 : 2);
    }
  };
}

/** @param {Element} list @param {Graph} graph @returns {(values: number[]) => void} */
export function addParameters(list, graph) {
  const updates = graph.parameters.map(parameter => addParameter(list, parameter));
  return values => updates.forEach((update, index) => update(values[index]));
}

/** @param {Element} list @param {Graph} graph */
export function addSlots(list, graph) {
  graph.layers.forEach(({ name, is_slot }, slot) => {
    if (!is_slot) {
      return;
    }
    const [, ...states] = graph.states.filter(state => state.layer === slot), row = add(list, "div", "", "slot");
    add(row, "span", name).title = name;
    const select = Object.assign(add(row, "select"), { ariaLabel: `What ${name} plays` });
    // Its sections come before the clips.
    const names = states.sort((a, b) => Number(a.plays === null) - Number(b.plays === null)).map(state => state.path);
    setOptions(select, names, names[0]);
    addButton(row, "Play", () => send({ type: "play_slot", slot, name: select.value })).ariaLabel = `Play ${name}`;
    addButton(row, "Stop", () => send({ type: "play_slot", slot, name: null })).ariaLabel = `Stop ${name}`;
  });
}
