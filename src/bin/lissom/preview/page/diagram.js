// A graph's layers as diagrams, with live weights and blend spaces.

import { add } from "../../view/elements.js";
import { clamp } from "../../view/maths.js";
import { addSvg, percent, setAttributes, setText } from "./dom.js";

/** @import { Graph, GraphState, State } from "./protocol.js" */
/** @typedef {(now: GraphState) => void} Update */

// States stand in two columns, and transitions run in the gap between them, so that none crosses a state.
const DIAGRAM_WIDTH = 340, NODE_WIDTH = 124, NODE_HEIGHT = 40, ROW_HEIGHT = 52;

/** @param {string} text @param {number} length */
const shortened = (text, length) => text.length > length ? `${text.slice(0, length - 1)}…` : text;

/** @param {GraphState} now @param {number} index */
const playsOf = (now, index) => now.states.filter(({ state }) => state === index);

/** @param {SVGElement} svg @param {State} state @param {number} index @param {number} place @returns {Update} */
function addNode(svg, state, index, place) {
  const [x, y] = [place % 2 * (DIAGRAM_WIDTH - NODE_WIDTH), Math.floor(place / 2) * ROW_HEIGHT];
  const node = addSvg(svg, "g", { class: "state", transform: `translate(${x} ${y})`, "data-state": index });
  addSvg(node, "title", {}, [state.path, ...state.exits.map(exit => `${exit.line}: ${exit.text}`)].join("\n"));
  addSvg(node, "rect", { class: "box", width: NODE_WIDTH, height: NODE_HEIGHT, rx: 5 });
  const fill = addSvg(node, "rect", { class: "weight", height: NODE_HEIGHT, rx: 5 });
  const progress = addSvg(node, "rect", { class: "phase", x: 4, y: NODE_HEIGHT - 4, height: 2 });
  addSvg(node, "text", { class: "name", x: 8, y: 16 }, shortened(state.path, 16));
  addSvg(node, "text", { class: "note", x: 8, y: 31 }, shortened(state.plays ?? "", 14));
  const label = addSvg(node, "text", { class: "note share", x: NODE_WIDTH - 6, y: 31 });
  return now => {
    const plays = playsOf(now, index), weight = plays.reduce((sum, play) => sum + play.weight, 0);
    node.classList.toggle("current", plays.some(play => play.is_current));
    setAttributes(fill, { width: NODE_WIDTH * weight });
    setAttributes(progress, { width: (NODE_WIDTH - 8) * clamp(plays.at(-1)?.phase ?? 0, 0, 1) });
    setText(label, plays.length ? percent(weight) : "");
  };
}

/** One arrow for each pair of states. @param {SVGElement} svg @param {Graph} graph @param {number[]} shown @returns {Update[]} */
function addEdges(svg, graph, shown) {
  const edges = shown.flatMap(from => {
    const { exits } = graph.states[from], targets = shown.filter(to => exits.some(exit => exit.to === to));
    return targets.map(to => ({ from, to, lines: exits.filter(exit => exit.to === to).map(exit => `${exit.line}: ${exit.text}`) }));
  });
  // Each end gets a place of its own on the state's side, in the order of the states at the other ends.
  const ends = edges.flatMap(({ from, to }) => [{ own: from, other: to }, { own: to, other: from }]);
  const places = ends.map(() => ({ x: 0, y: 0, inward: 1 }));
  shown.forEach((state, place) => {
    const own = [...ends.keys()].filter(end => ends[end].own === state).sort((a, b) => ends[a].other - ends[b].other);
    own.forEach((end, rank) => {
      const y = Math.floor(place / 2) * ROW_HEIGHT + NODE_HEIGHT * (rank + 1) / (own.length + 1);
      places[end] = place % 2 ? { x: DIAGRAM_WIDTH - NODE_WIDTH, y, inward: -1 } : { x: NODE_WIDTH, y, inward: 1 };
    });
  });
  return edges.map(({ from, to, lines }, index) => {
    const [a, b] = [places[2 * index], places[2 * index + 1]], bend = Math.min(60, 30 + Math.abs(a.y - b.y) / 5);
    const edge = addSvg(svg, "g", { class: "transition" }), base = b.x + 6 * b.inward;
    // A transition from a group or from any state has many arrows, which are faint until they can be taken.
    edge.classList.toggle("shared", lines.every(line => edges.some(other => other.from !== from && other.lines.includes(line))));
    addSvg(edge, "title", {}, lines.join("\n"));
    addSvg(edge, "path", { d: `M${a.x} ${a.y}C${a.x + bend * a.inward} ${a.y} ${b.x + bend * b.inward} ${b.y} ${base} ${b.y}` });
    addSvg(edge, "polygon", { points: `${b.x},${b.y} ${base},${b.y - 3.5} ${base},${b.y + 3.5}` });
    return now => {
      const [isIn, isEntered] = [from, to].map(state => playsOf(now, state).some(play => play.is_current));
      edge.classList.toggle("open", isIn);
      edge.classList.toggle("taken", isEntered && playsOf(now, from).some(play => !play.is_current));
    };
  });
}

/** @param {Element} parent @param {Graph} graph @param {number} index @returns {Update} */
function addBlendSpace(parent, graph, index) {
  const { path, axes, points } = graph.states[index], height = axes.length > 1 ? 190 : 46;
  const caption = add(parent, "p", "", "caption");
  const svg = addSvg(parent, "svg", { class: "blend-space", viewBox: `0 0 ${DIAGRAM_WIDTH} ${height}` });
  const place = (/** @type {"x" | "y"} */ axis, /** @type {number} */ value) => {
    const values = points.map(point => point[axis]), low = Math.min(...values), span = Math.max(...values) - low;
    const share = span ? clamp((value - low) / span, -0.1, 1.1) : 0.5;
    return axis === "x" ? 48 + share * (DIAGRAM_WIDTH - 96) : height - 29 - (span ? share * (height - 50) : 0);
  };
  addSvg(svg, "rect", { class: "extent", x: 48, y: Math.min(21, height - 29), width: DIAGRAM_WIDTH - 96, height: Math.max(0.5, height - 50) });
  const dots = points.map(({ name, x, y }) => {
    addSvg(svg, "text", { class: "note", x: place("x", x), y: place("y", y) + 22 }, shortened(name, clamp(56 / points.length, 9, 15)));
    const dot = addSvg(svg, "circle", { cx: place("x", x), cy: place("y", y) });
    addSvg(dot, "title", {}, `${name} at ${[x, y].slice(0, axes.length).map(value => +value.toFixed(3)).join(", ")}`);
    return dot;
  });
  const cursor = addSvg(svg, "circle", { class: "cursor", r: 4 });
  const parameters = axes.map(axis => graph.parameters.findIndex(({ name }) => name === axis));
  return now => {
    const values = parameters.map(parameter => now.parameters[parameter]);
    setAttributes(cursor, { cx: place("x", values[0]), cy: place("y", values[1] ?? 0) });
    setText(caption, `${path}: ${axes.map((axis, at) => `${axis} ${values[at].toFixed(2)}`).join(", ")}`);
    dots.forEach((dot, at) => {
      // A point plays a clip, or a machine of its name.
      const isOfPoint = (/** @type {GraphState["clips"][number]} */ { state, name }) =>
        (state === index ? name : graph.layers[graph.states[state].layer].name) === points[at].name;
      setAttributes(dot, { r: 3 + 9 * Math.min(1, now.clips.filter(isOfPoint).reduce((sum, clip) => sum + clip.weight, 0)) });
    });
  };
}

/** Lists the current state's transitions. @param {Element} parent @param {Graph} graph @param {number[]} own @returns {Update} */
function addExits(parent, graph, own) {
  const rows = Math.min(6, Math.max(...own.map(state => graph.states[state].exits.length)));
  const details = Object.assign(add(parent, "details"), { open: graph.layers.length <= 2, hidden: !rows });
  add(details, "summary", "Transitions from the current state", "note");
  const list = add(details, "div", "", "exits");
  list.style.height = `${18 * rows}px`;
  let listed = -1;
  return now => {
    const current = now.states.find(play => play.is_current && own.includes(play.state))?.state ?? -1;
    if (current !== listed) {
      listed = current;
      list.replaceChildren();
      for (const { to, line, text } of graph.states[current]?.exits ?? []) {
        const row = Object.assign(add(list, "p", `→ ${to === null ? "previous" : graph.states[to].path} `), { title: `${line}: ${text}` });
        add(row, "small", text.match(/\swhen\s.*/i)?.[0] ?? "at once");
      }
    }
  };
}

/** Returns what brings the diagram up to date. @param {Element} parent @param {Graph} graph @returns {Update} */
export function addDiagram(parent, graph) {
  const targets = new Set(graph.states.flatMap(state => state.exits.map(exit => exit.to)));
  const updates = graph.layers.flatMap((layer, index) => {
    const section = add(parent, "section", "", "layer"), heading = add(section, "h3");
    add(heading, "span", layer.name);
    const note = add(heading, "small"), own = [...graph.states.keys()].filter(state => graph.states[state].layer === index);
    // A slot has a state for every clip, and a machine has one for when it does not play.
    const shown = own.filter(state => graph.states[state].plays !== null || targets.has(state) || layer.is_slot && state === own[0]);
    const height = Math.ceil(shown.length / 2) * ROW_HEIGHT - (ROW_HEIGHT - NODE_HEIGHT);
    const svg = shown.length ? addSvg(section, "svg", { viewBox: `-1 -1 ${DIAGRAM_WIDTH + 2} ${height + 2}` }) : null;
    /** @type {Update} */
    const updateNote = now => {
      const current = now.states.find(play => play.is_current && own.includes(play.state));
      const name = current && !shown.includes(current.state) && graph.states[current.state].path;
      setText(note, [layer.is_slot && "slot", name, current && `weight ${percent(current.layer_weight)}`].filter(Boolean).join(" · "));
    };
    return !svg ? [updateNote] : [
      updateNote,
      ...addEdges(svg, graph, shown),
      ...shown.map((state, place) => addNode(svg, graph.states[state], state, place)),
      ...shown.filter(state => graph.states[state].axes.length).map(state => addBlendSpace(section, graph, state)),
      addExits(section, graph, own),
    ];
  });
  return now => updates.forEach(update => update(now));
}
