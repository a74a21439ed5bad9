// Vectors are arrays of 3 numbers. Matrices are arrays of 16, column by column.

/** @typedef {number[]} Vector */
/** @typedef {number[]} Matrix */
/** @typedef {{ low: Vector, high: Vector }} Box */

export const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** @param {ArrayLike<number>} a @param {ArrayLike<number>} b */
export function multiply(a, b) {
  return IDENTITY.map((_, i) => {
    const row = i % 4, column = i - row;
    return a[row] * b[column] + a[row + 4] * b[column + 1] + a[row + 8] * b[column + 2] + a[row + 12] * b[column + 3];
  });
}

/** @param {Iterable<number>} transform A translation, a rotation and a scale. */
export function fromTransform([tx, ty, tz, x, y, z, w, sx, sy, sz]) {
  return [
    sx * (1 - 2 * (y * y + z * z)), sx * 2 * (x * y + z * w), sx * 2 * (x * z - y * w), 0,
    sy * 2 * (x * y - z * w), sy * (1 - 2 * (x * x + z * z)), sy * 2 * (y * z + x * w), 0,
    sz * 2 * (x * z + y * w), sz * 2 * (y * z - x * w), sz * (1 - 2 * (x * x + y * y)), 0,
    tx, ty, tz, 1,
  ];
}

/** @param {Matrix} m @param {Iterable<number>} point */
export function project(m, [x, y, z]) {
  return [0, 1, 2, 3].map(row => m[row] * x + m[row + 4] * y + m[row + 8] * z + m[row + 12]);
}

/** @param {Matrix} matrix */
export const origin = matrix => matrix.slice(12, 15);

/** @param {Vector} a @param {Vector} b */
export const addScaled = (a, b, factor = 1) => a.map((value, axis) => value + b[axis] * factor);

/** @param {Vector} a @param {Vector} b */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** Right, up, and towards an eye at these angles. @param {number} yaw @param {number} pitch */
export function viewAxes(yaw, pitch) {
  const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  return [[cy, 0, -sy], [-sy * sp, cp, -cy * sp], [sy * cp, sp, cy * cp]];
}

/** From the world to the space with these axes and this origin. @param {Vector[]} axes @param {Vector} centre */
export function viewMatrix(axes, centre) {
  return [...[0, 1, 2].flatMap(column => [...axes.map(axis => axis[column]), 0]), ...axes.map(axis => -dot(axis, centre)), 1];
}

/** @returns {Box} */
export const emptyBox = () => ({ low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] });

/** Widens a box to hold points. @param {Box} box @param {ArrayLike<number>[]} lists Three numbers for each point. */
export function extendBox(box, lists) {
  for (const points of lists) {
    for (let i = 0; i < points.length; i++) {
      box.low[i % 3] = Math.min(box.low[i % 3], points[i]);
      box.high[i % 3] = Math.max(box.high[i % 3], points[i]);
    }
  }
  return box;
}

/** The centre and the diagonal of a box. @param {Box} box */
export function measureBox({ low, high }) {
  const diagonal = addScaled(high, low, -1), size = Math.hypot(...diagonal);
  return Number.isFinite(size) ? { centre: addScaled(low, diagonal, 0.5), size: size || 1 } : { centre: [0, 0, 0], size: 1 };
}

/** @param {string} text */
export const fromBase64 = text => Uint8Array.from(atob(text), character => character.charCodeAt(0)).buffer;
