// The controls. Whatever comes from the file enters the page through textContent.

import { Camera, steerCamera } from "./camera.js";
import { $, add, count } from "./elements.js";
import { addScaled, emptyBox, origin } from "./maths.js";
import { Overlay, fitCanvas } from "./overlay.js";
import { Rig } from "./rig.js";
import { MESH_COLOURS, Solids } from "./solids.js";

/** @type {import("./rig.js").PageData} */
const data = JSON.parse($("data").textContent);
const rig = new Rig(data);
const camera = new Camera();
const gl = $("solid", "canvas").getContext("webgl2", { preserveDrawingBuffer: true });
const solids = gl && new Solids(gl);
const state = { clip: rig.clips[0], phase: 0, isPlaying: true, joint: /** @type {number | null} */ (null) };

// Two blended clips share a phase, so that their steps stay together.
const other = () => rig.clips[$("other", "select").selectedIndex];
const weight = () => $("blend", "input").valueAsNumber;

function duration() {
  const [a, b] = [state.clip.duration, other().duration];
  return a && b ? a + (b - a) * weight() : a || (weight() && b);
}

/** @param {number} phase */
function pose(phase) {
  rig.pose(rig.mix(rig.sample(state.clip, phase), rig.sample(other(), phase), weight()));
}

function drawSkeleton() {
  const overlay = new Overlay($("overlay", "canvas"), camera);
  if ($("show-skeleton", "input").checked) {
    overlay.skeleton(rig.joints, rig.world.map(origin));
  }
  if (state.joint !== null) {
    const world = rig.world[state.joint];
    ["#ff5a4f", "#55d66b", "#5a7dff"].forEach((colour, index) => {
      const axis = world.slice(index * 4, index * 4 + 3), scale = camera.distance / 25 / Math.hypot(...axis);
      overlay.lines([[origin(world), addScaled(origin(world), axis, scale)]], colour, 3);
    });
    overlay.label(origin(world), rig.joints[state.joint].name);
  }
}

function draw() {
  document.querySelectorAll("canvas").forEach(canvas => fitCanvas(canvas));
  pose(state.phase);
  const meshes = rig.meshes.map(({ posed, posedNormals, triangles }, index) =>
    ({ positions: posed, normals: posedNormals, triangles, colour: MESH_COLOURS[index % MESH_COLOURS.length] }));
  solids?.draw(camera, $("show-mesh", "input").checked ? meshes : []);
  drawSkeleton();
  $("time", "input").valueAsNumber = state.phase;
  $("time-text").textContent = `${(state.phase * duration()).toFixed(2)} / ${duration().toFixed(2)} s`;
  $("blend-text").textContent = `${Math.round(weight() * 100)}%`;
  $("play").textContent = state.isPlaying ? "Pause" : "Play";
}

function frameClip() {
  const box = emptyBox();
  for (let step = 0; step <= 8; step++) {
    pose(step / 8);
    rig.extend(box);
  }
  camera.frame(box);
  draw();
}

/** @param {HTMLElement} list @param {HTMLElement | null} chosen */
function press(list, chosen) {
  list.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", "false");
  chosen?.setAttribute("aria-pressed", "true");
}

function listClips() {
  for (const clip of rig.clips) {
    add($("other"), "option", clip.name);
    const button = add($("clips"), "button");
    add(button, "span", clip.name).title = clip.name;
    add(button, "small", clip.duration ? `${clip.duration.toFixed(2)} s` : "");
    button.onclick = () => {
      press($("clips"), button);
      Object.assign(state, { clip, phase: 0 });
      frameClip();
    };
  }
}

// Rows stand in one flat list, since browsers limit how deep elements nest.
function listJoints() {
  /** @typedef {{ element: HTMLElement, depth: number, above?: Row, isFolded: boolean }} Row */
  const children = rig.joints.map(() => /** @type {number[]} */ ([]));
  const pending = /** @type {number[]} */ ([]), rows = /** @type {Row[]} */ ([]);
  for (let joint = rig.joints.length - 1; joint >= 0; joint--) {
    const { parent } = rig.joints[joint];
    (parent === null ? pending : children[parent]).push(joint);
  }
  while (pending.length) {
    const joint = /** @type {number} */ (pending.pop()), { name, parent } = rig.joints[joint];
    children[joint].forEach(child => pending.push(child));
    const element = add($("joints"), "div"), depth = parent === null ? 0 : rows[parent].depth + 1;
    /** @type {Row} */
    const row = rows[joint] = { element, depth, above: rows[parent ?? -1], isFolded: false };
    element.style.paddingLeft = `${depth * 0.55}rem`;
    const fold = Object.assign(add(element, "button", "▾"), { className: "fold", title: "Fold or unfold" });
    fold.style.visibility = children[joint].length ? "visible" : "hidden";
    fold.onclick = () => {
      row.isFolded = !row.isFolded;
      fold.textContent = row.isFolded ? "▸" : "▾";
      rows.forEach(({ element, above }) => { element.hidden = !!above && (above.isFolded || above.element.hidden); });
    };
    const button = Object.assign(add(element, "button", name), { title: `Joint ${joint}` });
    button.onclick = () => {
      state.joint = state.joint === joint ? null : joint;
      press($("joints"), state.joint === null ? null : button);
      draw();
    };
  }
}

/** @param {number} now */
function play(now, before = now) {
  if (state.isPlaying && duration() > 0) {
    state.phase = (state.phase + (now - before) / 1000 / duration()) % 1;
    draw();
  }
  requestAnimationFrame(next => play(next, now));
}

document.title = $("title").textContent = data.title;
const triangleCount = rig.meshes.reduce((sum, mesh) => sum + mesh.triangles.length / 3, 0);
$("summary").textContent =
  [count(rig.joints.length, "joint"), count(data.clips.length, "clip"), count(triangleCount, "triangle")].join(" · ");
const warnings = gl ? data.warnings : [...data.warnings, "This browser has no WebGL 2, so meshes are not drawn."];
$("warning-count").textContent = warnings.length ? count(warnings.length, "warning") : "No warnings";
warnings.forEach(warning => add($("warnings"), "li", warning));
listClips();
listJoints();
steerCamera($("overlay"), () => camera, draw);
$("overlay").ondblclick = frameClip;

$("play").onclick = () => {
  state.isPlaying = !state.isPlaying;
  draw();
};
$("time").oninput = () => {
  Object.assign(state, { isPlaying: false, phase: $("time", "input").valueAsNumber });
  draw();
};
onresize = $("blend").oninput = $("other").onchange = $("show-mesh").onchange = $("show-skeleton").onchange = draw;

const first = data.clips.findIndex(clip => clip.name === data.default_clip) + 1 || Math.min(1, data.clips.length);
$("other", "select").selectedIndex = data.clips.length > 1 ? first % data.clips.length + 1 : 0;
$("clips").querySelectorAll("button")[first].click();
requestAnimationFrame(play);
