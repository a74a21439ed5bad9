// Skeletons, lines and labels, on a canvas above the meshes.

import { project } from "./maths.js";

/** @typedef {{ name: string, parent: number | null }} Joint */

/** Gives a canvas as many pixels as it covers, or a share of them along each side. @param {HTMLCanvasElement} canvas */
export function fitCanvas(canvas, share = 1) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(side => Math.round(side * devicePixelRatio * share));
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
}

/** It clears the canvas, and then draws points of the world. */
export class Overlay {
  /** @param {HTMLCanvasElement} canvas @param {import("./camera.js").Camera} camera */
  constructor(canvas, camera) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.matrix = camera.matrix(this.width / this.height);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, this.width, this.height);
  }

  /** Null behind the eye. @param {Iterable<number>} point */
  onScreen(point) {
    const [x, y, , w] = project(this.matrix, point);
    return w > 0 ? [(1 + x / w) * this.width / 2, (1 - y / w) * this.height / 2] : null;
  }

  /** @param {Iterable<number>[][]} pairs The two ends of each. @param {string} colour @param {number} thickness */
  lines(pairs, colour, thickness) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: thickness, lineCap: "round" }).beginPath();
    for (const [from, to] of pairs.map(ends => ends.map(end => this.onScreen(end)))) {
      if (from && to) {
        this.pen.moveTo(from[0], from[1]);
        this.pen.lineTo(to[0] + 0.01, to[1]);
      }
    }
    this.pen.stroke();
  }

  /** @param {number[][]} points @param {string} colour @param {number} diameter */
  dots(points, colour, diameter) {
    this.lines(points.map(point => [point, point]), colour, diameter);
  }

  /** @param {number[]} point @param {string} text */
  label(point, text) {
    const place = this.onScreen(point);
    if (place) {
      Object.assign(this.pen, { font: "13px system-ui, sans-serif", fillStyle: "#fff", strokeStyle: "#1c2027", lineWidth: 3 });
      this.pen.strokeText(text, place[0] + 13, place[1] - 9);
      this.pen.fillText(text, place[0] + 13, place[1] - 9);
    }
  }

  /** @param {Joint[]} joints @param {number[][]} points */
  skeleton(joints, points) {
    this.lines(joints.flatMap(({ parent }, joint) => parent === null ? [] : [[points[parent], points[joint]]]), "#3d9bff", 2);
    this.dots(points, "#e6f2ff", 5);
  }
}
