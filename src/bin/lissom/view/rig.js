// Poses and skins the rig that data.rs describes. Results are in Y-up metres.

const bytes = text => Uint8Array.from(atob(text), character => character.charCodeAt(0)).buffer;
const floats = text => new Float32Array(bytes(text));
const integers = text => new Uint32Array(bytes(text));

class Rig {
  constructor(data) {
    this.data = data;
    this.joints = data.joints;
    const rest = { name: "Rest pose", duration: 0, frame_count: 2, first: data.rest, moving: "", frames: "" };
    this.clips = [rest, ...data.clips];
    this.meshes = data.meshes.map(mesh => {
      const positions = floats(mesh.positions);
      return {
        ...mesh, positions, normals: floats(mesh.normals), triangles: integers(mesh.triangles),
        binds: floats(mesh.binds), indices: integers(mesh.joint_indices), weights: floats(mesh.joint_weights),
        targets: mesh.targets.map(([vertices, offsets]) => [integers(vertices), floats(offsets)]),
        posed: new Float32Array(positions.length), posedNormals: new Float32Array(positions.length),
      };
    });
  }

  // As Lissom blends: rotations by nlerp along the short arc, and all else linearly.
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

  // The phase runs from 0 to 1.
  sample(clip, phase) {
    clip.keys ??= { first: floats(clip.first), moving: integers(clip.moving), frames: floats(clip.frames) };
    const { first, moving, frames } = clip.keys;
    const key = index => {
      const frame = first.slice();
      moving.forEach((at, i) => { frame[at] = frames[index * moving.length + i]; });
      return frame;
    };
    const position = phase * (clip.frame_count - 1);
    const index = Math.min(Math.floor(position), clip.frame_count - 2);
    return this.mix(key(index), key(index + 1), position - index);
  }

  pose(frame) {
    this.world = [];
    this.joints.forEach(({ parent }, joint) => {
      const local = fromTransform(frame.subarray(joint * 10, joint * 10 + 10));
      this.world.push(multiply(this.world[parent] ?? this.data.placement, local));
    });
    let shares = frame.subarray(this.joints.length * 10);
    for (const mesh of this.meshes) {
      this.skin(mesh, shares);
      shares = shares.subarray(mesh.targets.length);
    }
  }

  skin(mesh, shares) {
    const { posed, posedNormals, normals, indices, weights, influences } = mesh;
    const palette = mesh.joint_map.map((joint, entry) =>
      multiply(this.world[joint] ?? this.data.placement, mesh.binds.subarray(entry * 16, entry * 16 + 16)));
    posed.set(mesh.positions);
    mesh.targets.forEach(([vertices, offsets], target) => {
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

  // Widens a box to hold the present pose.
  extend({ low, high }) {
    for (const points of [this.world.flatMap(origin), ...this.meshes.map(mesh => mesh.posed)]) {
      points.forEach((value, i) => {
        low[i % 3] = Math.min(low[i % 3], value);
        high[i % 3] = Math.max(high[i % 3], value);
      });
    }
  }
}

