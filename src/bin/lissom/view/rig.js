// Poses and skins the rig that data.rs describes. Results are in Y-up metres.

import { extendBox, fromBase64, fromTransform, multiply, origin } from "./maths.js";

/**
 * The structs of data.rs. Their strings of numbers are in base64.
 * @typedef {{ name: string, duration: number, frame_count: number, first: string, moving: string, frames: string,
 *   keys?: { first: Float32Array, moving: Uint32Array, frames: Float32Array } }} ClipData
 * @typedef {{ positions: string, normals: string, triangles: string, joint_map: (number | null)[], binds: string,
 *   influences: number, joint_indices: string, joint_weights: string, targets: string[][] }} MeshData
 * @typedef {{ title: string, placement: number[], joints: import("./overlay.js").Joint[], meshes: MeshData[],
 *   rest: string, clips: ClipData[], default_clip: string | null, warnings: string[] }} PageData
 */

const floats = (/** @type {string} */ text) => new Float32Array(fromBase64(text));
const integers = (/** @type {string} */ text) => new Uint32Array(fromBase64(text));

export class Rig {
  /** Each joint's matrix in the present pose. @type {number[][]} */
  world = [];

  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    this.joints = data.joints;
    const rest = { name: "Rest pose", duration: 0, frame_count: 2, first: data.rest, moving: "", frames: "" };
    /** @type {ClipData[]} */
    this.clips = [rest, ...data.clips];
    this.meshes = data.meshes.map(mesh => {
      const positions = floats(mesh.positions);
      return {
        ...mesh, positions, normals: floats(mesh.normals), triangles: integers(mesh.triangles),
        binds: floats(mesh.binds), indices: integers(mesh.joint_indices), weights: floats(mesh.joint_weights),
        targets: mesh.targets.map(([vertices, offsets]) => ({ vertices: integers(vertices), offsets: floats(offsets) })),
        posed: new Float32Array(positions.length), posedNormals: new Float32Array(positions.length),
      };
    });
  }

  /**
   * As Lissom blends: rotations by nlerp along the short arc, and all else linearly.
   * @param {Float32Array} a @param {Float32Array} b @param {number} weight
   */
  mix(a, b, weight) {
    const frame = a.map((value, i) => value + (b[i] - value) * weight);
    for (let at = 3; at < this.joints.length * 10; at += 10) {
      const parts = [at, at + 1, at + 2, at + 3];
      const sign = parts.reduce((dot, i) => dot + a[i] * b[i], 0) < 0 ? -1 : 1;
      const sum = parts.map(i => a[i] * (1 - weight) + sign * b[i] * weight);
      frame.set(sum.map(value => value / Math.hypot(...sum)), at);
    }
    return frame;
  }

  /** @param {ClipData} clip @param {number} phase From 0 to 1. */
  sample(clip, phase) {
    clip.keys ??= { first: floats(clip.first), moving: integers(clip.moving), frames: floats(clip.frames) };
    const { first, moving, frames } = clip.keys;
    const key = (/** @type {number} */ index) => {
      const frame = first.slice();
      moving.forEach((at, i) => { frame[at] = frames[index * moving.length + i]; });
      return frame;
    };
    const position = phase * (clip.frame_count - 1);
    const index = Math.min(Math.floor(position), clip.frame_count - 2);
    return this.mix(key(index), key(index + 1), position - index);
  }

  /** @param {Float32Array} frame */
  pose(frame) {
    this.world = [];
    this.joints.forEach(({ parent }, joint) => {
      const local = fromTransform(frame.subarray(joint * 10, joint * 10 + 10));
      this.world.push(multiply(this.world[parent ?? -1] ?? this.data.placement, local));
    });
    let shares = frame.subarray(this.joints.length * 10);
    for (const mesh of this.meshes) {
      this.skin(mesh, shares);
      shares = shares.subarray(mesh.targets.length);
    }
  }

  /** @param {Rig["meshes"][number]} mesh @param {Float32Array} shares */
  skin(mesh, shares) {
    const { posed, posedNormals, normals, indices, weights, influences } = mesh;
    const palette = mesh.joint_map.map((joint, entry) =>
      multiply(this.world[joint ?? -1] ?? this.data.placement, mesh.binds.subarray(entry * 16, entry * 16 + 16)));
    posed.set(mesh.positions);
    mesh.targets.forEach(({ vertices, offsets }, target) => {
      for (let i = 0; shares[target] !== 0 && i < offsets.length; i++) {
        posed[vertices[Math.floor(i / 3)] * 3 + i % 3] += offsets[i] * shares[target];
      }
    });
    posedNormals.fill(0);
    for (let at = 0, k = 0; at < posed.length; at += 3) {
      const x = posed[at], y = posed[at + 1], z = posed[at + 2];
      posed.fill(0, at, at + 3);
      for (const end = k + influences; k < end; k++) {
        const m = palette[indices[k]], weight = weights[k];
        for (let row = 0; weight !== 0 && row < 3; row++) {
          posed[at + row] += weight * (m[row] * x + m[row + 4] * y + m[row + 8] * z + m[row + 12]);
          posedNormals[at + row] +=
            weight * (m[row] * normals[at] + m[row + 4] * normals[at + 1] + m[row + 8] * normals[at + 2]);
        }
      }
    }
  }

  /** Widens a box to hold the present pose. @param {import("./maths.js").Box} box */
  extend(box) {
    extendBox(box, [this.world.flatMap(origin), ...this.meshes.map(mesh => mesh.posed)]);
  }
}
