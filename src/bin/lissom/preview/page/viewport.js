// Draws a frame from the tool, through a camera that follows the character.

import { Camera } from "../../view/camera.js";
import { $ } from "../../view/elements.js";
import { addScaled, emptyBox, extendBox, fromBase64, viewAxes } from "../../view/maths.js";
import { Overlay, fitCanvas } from "../../view/overlay.js";
import { MESH_COLOURS, Solids } from "../../view/solids.js";
import { on, shared } from "./connection.js";

/** @import { Frame, Subject } from "./protocol.js" */
/** @import { Joint } from "../../view/overlay.js" */

/**
 * @typedef {object} View One of the page's tabs.
 * @property {FollowCamera} camera
 * @property {() => import("./transport.js").Clock | null} clock What the transport bar controls.
 * @property {() => Subject} subject What to ask the tool for.
 * @property {(frame: Frame) => void} show Updates its panels and its camera.
 * @property {(overlay: Overlay, frame: Frame) => void} [annotate]
 * @property {() => Joint[]} [sourceJoints]
 * @property {() => string[]} [gizmos]
 * @property {() => void} [enter]
 */

/** For a human, in metres. It is above the nearest step's edge, so the camera does not bob on stairs. */
const ANKLE_HEIGHT = 0.12;
const ROLE_COLOURS = { earlier: [0.35, 0.6, 1, 0.16], later: [0.4, 0.95, 0.55, 0.16], source: [0.55, 0.72, 0.95, 1] };

const context = $("solid", "canvas").getContext("webgl2");
const solids = context && new Solids(context);
export const hasWebGl = !!context;

/** @type {Uint32Array[]} */
let meshTriangles = [];
on("assets", assets => { meshTriangles = assets.meshes.map(text => new Uint32Array(fromBase64(text))); });

/** @param {Frame} frame @param {number[]} span */
const floatsOf = (frame, [start, end]) => frame.floats.subarray(start, end);

/** @param {Frame} frame */
export function jointPoints(frame, figure = 0) {
  const floats = floatsOf(frame, frame.figures[figure].joints);
  return Array.from({ length: floats.length / 3 }, (_, joint) => [...floats.subarray(3 * joint, 3 * joint + 3)]);
}

export class FollowCamera extends Camera {
  /** The point that it last followed. Null until it has framed the character. @type {number[] | null} */
  pivot = null;

  /** @param {number} yaw @param {number} pitch @param {number} margin */
  constructor(yaw, pitch, margin) {
    super(yaw, pitch);
    this.margin = margin;
  }

  /** @param {Frame} frame @param {number[]} pivot */
  follow(frame, pivot) {
    if (this.pivot) {
      this.target = addScaled(this.target, addScaled(pivot, this.pivot, -1));
    } else {
      const spans = frame.figures.flatMap(({ joints, meshes }) => meshes.length ? meshes.map(mesh => mesh[0]) : [joints]);
      this.frame(extendBox(emptyBox(), spans.map(span => floatsOf(frame, span))), this.margin);
    }
    this.pivot = pivot;
  }
}

/** @type {Map<number, Uint32Array>} */
const unindexedTriangles = new Map();

/** An octahedron for each bone, for a rig without meshes. @param {Joint[]} joints @param {number[][]} points */
function boneMesh(joints, points) {
  const positions = /** @type {number[]} */ ([]), normals = /** @type {number[]} */ ([]);
  joints.forEach(({ parent }, joint) => {
    const [from, to] = [points[parent ?? joint], points[joint]], [x, y, z] = addScaled(to, from, -1);
    const length = Math.hypot(x, y, z), [right, up, along] = viewAxes(Math.atan2(x, z), Math.atan2(y, Math.hypot(x, z)));
    const radius = Math.min(0.13 * length, 0.04 * (shared.assets?.scale ?? 1)), waist = addScaled(from, along, 0.2 * length);
    const sides = [right, up, ...[right, up].map(side => side.map(value => -value))];
    sides.forEach((side, index) => {
      const next = sides[(index + 1) % 4], corners = [side, next].flatMap(towards => addScaled(waist, towards, radius));
      for (const [tip, lean] of /** @type {const} */ ([[from, -1], [to, 0.2]])) {
        const normal = addScaled(addScaled(side, next), along, lean);
        positions.push(...tip, ...corners);
        normals.push(...normal, ...normal, ...normal);
      }
    });
  });
  const corners = positions.length / 3, triangles = unindexedTriangles.get(corners) ?? new Uint32Array(corners).map((_, i) => i);
  unindexedTriangles.set(corners, triangles);
  return { positions: new Float32Array(positions), normals: new Float32Array(normals), triangles };
}

/** @param {Frame} frame @param {Joint[]} joints @param {Joint[]} sourceJoints */
function solidsOf(frame, joints, sourceJoints) {
  return frame.figures.flatMap(({ role, meshes }, figure) => {
    const colour = (/** @type {number} */ mesh) => role === "character" ? MESH_COLOURS[mesh % MESH_COLOURS.length] : ROLE_COLOURS[role];
    if (!meshes.length || !$("show-mesh", "input").checked) {
      return [{ ...boneMesh(role === "source" ? sourceJoints : joints, jointPoints(frame, figure)), colour: colour(0) }];
    }
    return meshes.map((spans, mesh) => {
      const [positions, normals] = spans.map(span => floatsOf(frame, span));
      return { positions, normals, triangles: meshTriangles[mesh], colour: colour(mesh) };
    });
  });
}

/** @param {Overlay} overlay @param {Frame} frame */
function drawGizmos(overlay, frame) {
  const floats = floatsOf(frame, frame.lines), byColour = new Map();
  for (let at = 0; at < floats.length; at += 10) {
    const colour = `rgb(${floats[at + 6]} ${floats[at + 7]} ${floats[at + 8]} / ${floats[at + 9] / 255})`;
    const pairs = byColour.get(colour) ?? [];
    pairs.push([floats.subarray(at, at + 3), floats.subarray(at + 3, at + 6)]);
    byColour.set(colour, pairs);
  }
  byColour.forEach((pairs, colour) => overlay.lines(pairs, colour, 1.5));
  // A label that would cover an earlier one is left out, until the camera comes closer.
  const taken = /** @type {number[][]} */ ([]);
  for (const [point, text] of frame.labels) {
    const place = overlay.onScreen(point);
    if (place && taken.every(([x, y]) => Math.abs(x - place[0]) > 80 || Math.abs(y - place[1]) > 14)) {
      taken.push(place);
      overlay.label(point, text);
    }
  }
}

/** Rings a joint and names it. @param {Overlay} overlay @param {number[]} point @param {string} name */
export function markJoint(overlay, point, name) {
  overlay.dots([point], "#ff5a4f66", 24);
  overlay.dots([point], "#fff", 6);
  overlay.label(point, name);
}

/** The mean time between pictures of a view that plays, and when the last was drawn. */
const pace = { milliseconds: 0, last: 0, isSlow: false };

/** While a view plays on a machine that cannot keep up, such as one without a GPU, meshes get fewer pixels. @param {View} view */
function resolution(view) {
  const now = performance.now(), isPlaying = !!view.clock()?.isPlaying;
  pace.milliseconds += isPlaying && pace.last ? (Math.min(now - pace.last, 200) - pace.milliseconds) / 8 : 0;
  pace.last = isPlaying ? now : 0;
  pace.isSlow = pace.milliseconds > (pace.isSlow ? 20 : 70);
  return isPlaying && pace.isSlow ? 0.5 : 1;
}

/** @param {View} view @param {Frame} frame */
export function drawFrame(view, frame) {
  const joints = shared.assets?.joints ?? [];
  fitCanvas($("solid", "canvas"), resolution(view));
  fitCanvas($("overlay", "canvas"));
  const ankles = [0, (frame.height ?? 0) + ANKLE_HEIGHT * (shared.assets?.scale ?? 1), frame.origin?.[2] ?? 0];
  view.camera.lookOver(ankles, frame.terrain?.profile ?? []);
  solids?.draw(view.camera, solidsOf(frame, joints, view.sourceJoints?.() ?? []), frame.terrain);
  const overlay = new Overlay($("overlay", "canvas"), view.camera);
  if ($("show-skeleton", "input").checked || !solids) {
    overlay.skeleton(joints, jointPoints(frame));
  }
  drawGizmos(overlay, frame);
  view.annotate?.(overlay, frame);
}
