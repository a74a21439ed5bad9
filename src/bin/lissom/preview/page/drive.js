// The Drive view: the keys, the ground, the targets that can be dragged, and motion matching's last search.

import { $, add, count } from "../../view/elements.js";
import { addScaled } from "../../view/maths.js";
import { on, send, shared } from "./connection.js";
import { choose, emptied, refill, setOptions, setText } from "./dom.js";
import { liveClock } from "./transport.js";
import { FollowCamera } from "./viewport.js";

/** @import { Frame, Matching, Subject } from "./protocol.js" */

/** Rightwards and away from the eye. @type {Record<string, number[]>} */
export const STEERING_KEYS = { KeyW: [0, 1], KeyS: [0, -1], KeyA: [-1, 0], KeyD: [1, 0] };
const GROUNDS = ["flat", "slopes", "stairs"];
/** The types that each of the controller's values can be written to. By default, it goes to the parameter of its name. */
const BINDING_KINDS = {
  speed: ["float"], direction: ["float"], jump: ["trigger", "bool"], grounded: ["bool"], falling: ["bool"], height: ["float"],
};
const GRAB_PIXELS = 16;

export const driver = {
  /** The codes of the keys that are down. @type {Set<string>} */
  keys: new Set(),
  runs: false,
  jumps: false,
  ground: "stairs",
  /** @type {Record<string, string>} */
  bindings: {},
  /** What the user has chosen in place of the defaults. @type {Record<string, string>} */
  choices: {},
  /** Where each target is on the screen. @type {{ name: string, position: number[], place: number[] | null }[]} */
  handles: [],
};

/** @param {FollowCamera} camera @returns {Subject} */
export function liveSubject(camera) {
  const [x, y] = [0, 1].map(axis => [...driver.keys].reduce((sum, key) => sum + STEERING_KEYS[key][axis], 0));
  const speed = $(driver.runs ? "run-speed" : "walk-speed", "input").valueAsNumber || 0;
  const [sine, cosine] = [Math.sin(camera.yaw), Math.cos(camera.yaw)], scale = speed / (Math.hypot(x, y) || 1);
  const velocity = [(x * cosine - y * sine) * scale, (-x * sine - y * cosine) * scale];
  const time = liveClock.takeTicks(), { jumps, ground, bindings } = driver;
  driver.jumps &&= time.ticks === 0;
  const controls = { velocity, strafes: $("strafe", "input").checked, jumps: jumps && time.ticks > 0, ground, bindings };
  return { kind: "live", ...time, controls };
}

export const chosenGizmos = () => [...$("gizmos").querySelectorAll("input")].filter(box => box.checked).map(box => box.value);

/** @param {number} index */
function setGround(index) {
  driver.ground = GROUNDS[index];
  choose($("grounds"), index);
  send({ type: "refresh" });
}

export const nextGround = () => setGround((GROUNDS.indexOf(driver.ground) + 1) % GROUNDS.length);

/** Takes a drag that starts on a target. @param {PointerEvent} event */
export function grabHandle({ offsetX, offsetY, button }) {
  const handle = driver.handles.find(({ place }) => place && Math.hypot(place[0] - offsetX, place[1] - offsetY) < GRAB_PIXELS);
  let position = handle?.position ?? [], pivot = driveView.camera.pivot ?? [0, 0, 0];
  return handle && button <= 0 ? (/** @type {number[]} */ pixels) => {
    // The target travels with the character during the drag.
    const now = driveView.camera.pivot ?? pivot;
    position = driveView.camera.slide(addScaled(position, addScaled(now, pivot, -1)), pixels, $("overlay"));
    pivot = now;
    send({ type: "set_handle", name: handle.name, is_on: true, position });
  } : undefined;
}

/** @param {Matching} matching */
function showMatching({ playing, searches, jumps, channels, candidates }) {
  setText($("match-summary"), `${playing[0]} at ${playing[1].toFixed(2)} s · ${count(jumps, "jump")} in ${searches} searches`);
  refill("channels", channels, legend => channels.forEach((name, at) => add(legend, "span", name, `channel-${at % 8}`)));
  refill("candidates", candidates, list => {
    const most = Math.max(...candidates.map(({ cost }) => cost));
    for (const { place: [clip, time], cost, costs } of candidates) {
      const row = add(list, "div", "", "candidate");
      add(row, "span", `${clip} at ${time.toFixed(2)} s`);
      add(row, "small", cost.toFixed(2));
      const bar = add(row, "div", "", "costs");
      costs.forEach((part, at) => { add(bar, "i", "", `channel-${at % 8}`).style.width = `${100 * part / most}%`; });
    }
  });
}

/** @param {Frame} frame */
function showReadings({ height = 0, speed = 0, feet = [], graph }) {
  const states = shared.assets?.graph.states ?? [], current = graph?.states.find(state => state.is_current);
  setText($("drive-state"), current ? states[current.state].path : "");
  setText($("drive-speed"), `${speed.toFixed(2)} m/s`);
  setText($("drive-height"), `${Math.max(0, height).toFixed(2)} m`);
  refill("feet", feet, list => feet.forEach(({ name, contact }) => add(list, "dt", name) && add(list, "dd", contact, contact)));
}

on("assets", ({ graph, speeds, has_default_graph }) => {
  $("no-gaits").hidden = !has_default_graph;
  const list = emptied("bindings");
  for (const [role, kinds] of Object.entries(BINDING_KINDS)) {
    const names = ["", ...graph.parameters.filter(({ kind, is_driven }) => kinds.includes(kind) && !is_driven).map(({ name }) => name)];
    driver.bindings[role] = names.find(name => name === driver.choices[role]) ?? names.find(name => name.toLowerCase() === role) ?? "";
    const select = add(add(list, "label", role, "field"), "select");
    setOptions(select, names, driver.bindings[role]);
    select.onchange = () => { driver.bindings[role] = driver.choices[role] = select.value; };
  }
  // A default value does not replace one that the user has typed.
  ["walk-speed", "run-speed"].forEach((id, gait) => { $(id, "input").defaultValue = speeds[gait].toFixed(2); });
});

$("grounds").querySelectorAll("button").forEach((button, index) => { button.onclick = () => setGround(index); });
$("gizmos").onchange = () => { shared.needsFrame = true; };
$("overlay").addEventListener("pointermove", event => $("overlay").classList.toggle("on-target", !!grabHandle(event)));

/** @type {import("./viewport.js").View} */
export const driveView = {
  camera: new FollowCamera(Math.PI + 0.4, 0.3, 2.9),
  clock: () => liveClock,
  subject: () => liveSubject(driveView.camera),
  gizmos: chosenGizmos,

  show(frame) {
    const handles = (frame.handles ?? []).map(({ name, is_on }) => ({ name, is_on }));
    this.camera.follow(frame, frame.origin ?? [0, 0, 0]);
    liveClock.update(frame.ticks ?? []);
    showReadings(frame);
    refill("handles", handles, list => handles.forEach(({ name, is_on }) => {
      const label = add(list, "label"), box = Object.assign(add(label, "input"), { type: "checkbox", checked: is_on });
      add(label, "span", name);
      box.onchange = () => send({ type: "set_handle", name, is_on: box.checked });
    }));
    $("matching").hidden = !frame.matching;
    if (frame.matching) {
      showMatching(frame.matching);
    }
  },

  annotate(overlay, frame) {
    const handles = (frame.handles ?? []).filter(handle => handle.is_on);
    driver.handles = handles.map(handle => ({ ...handle, place: overlay.onScreen(handle.position) }));
    for (const { name, position } of handles) {
      overlay.lines([[position, [position[0], frame.origin?.[1] ?? 0, position[2]]]], "#ffffff40", 1);
      overlay.dots([position], "#fff", 16);
      overlay.dots([position], "#e255c8", 12);
      overlay.label(position, name);
    }
  },
};
