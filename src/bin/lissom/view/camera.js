// An orbit camera, and the mouse gestures that steer it.

import { addScaled, clamp, dot, measureBox, multiply, viewAxes, viewMatrix } from "./maths.js";

/** The cotangent of half the vertical field of view. */
const ZOOM = 3.2;

export class Camera {
  target = [0, 0, 0];
  size = 1;
  distance = 1;
  /** It keeps the ground from hiding the character. */
  lowestPitch = -Math.PI / 2;

  constructor(yaw = 0.5, pitch = 0.25) {
    this.yaw = yaw;
    this.pitch = pitch;
  }

  /** @param {import("./maths.js").Box} box */
  frame(box, margin = 1.75) {
    ({ centre: this.target, size: this.size } = measureBox(box));
    this.distance = margin * this.size;
  }

  axes() {
    return viewAxes(this.yaw, Math.max(this.pitch, this.lowestPitch));
  }

  /**
   * Raises the eye until it sees a point over every corner of the ground.
   * @param {number[]} point @param {number[][]} profile Pairs of Z and height over one period. Empty for a plane.
   */
  lookOver([, y, z], profile) {
    this.lowestPitch = -Math.PI / 2;
    if (profile.length) {
      const period = profile[profile.length - 1][0], towardsEye = Math.cos(this.yaw);
      const gap = (/** @type {number} */ at) => (Math.sign(towardsEye) * (at - z) % period + period) % period || period;
      const angle = Math.atan(Math.abs(towardsEye) * Math.max(0, ...profile.map(([at, height]) => (height - y) / gap(at))));
      this.lowestPitch = angle + Math.asin(clamp((y - this.target[1]) * Math.cos(angle) / this.distance, -1, 1));
    }
  }

  eye() {
    return addScaled(this.target, this.axes()[2], this.distance);
  }

  /** @param {number} aspect */
  matrix(aspect) {
    const zoom = ZOOM * Math.min(1, aspect), near = this.distance / 50;
    const lens = [zoom / aspect, 0, 0, 0, 0, zoom, 0, 0, 0, 0, -1, -1, 0, 0, -2 * near, 0];
    return multiply(lens, viewMatrix(this.axes(), this.eye()));
  }

  /** @param {number[]} pixels */
  orbit([x, y]) {
    this.yaw -= x / 150;
    this.pitch = clamp(this.pitch + y / 150, -1.55, 1.55);
  }

  /**
   * Moves a point by so many pixels across the screen.
   * @param {number[]} point @param {number[]} pixels @param {HTMLElement} canvas
   */
  slide(point, [x, y], canvas) {
    const [right, up, back] = this.axes(), depth = dot(addScaled(this.eye(), point, -1), back);
    const scale = 2 * depth / ZOOM / Math.min(canvas.clientWidth, canvas.clientHeight);
    return addScaled(addScaled(point, right, x * scale), up, -y * scale);
  }
}

/**
 * Drag orbits, a drag with Shift or another button pans, and the wheel zooms.
 * @param {HTMLElement} canvas @param {() => Camera} current @param {() => void} onChange
 * @param {(event: PointerEvent) => ((pixels: number[]) => void) | undefined} [grab] May take a drag for itself.
 */
export function steerCamera(canvas, current, onChange, grab) {
  /** @type {{ last: PointerEvent, move?: (pixels: number[]) => void } | null} */
  let drag = null;
  canvas.onpointerdown = event => { drag = { last: event, move: grab?.(event) }; };
  canvas.oncontextmenu = event => event.preventDefault();
  onpointerup = onpointercancel = () => { drag = null; };
  onpointermove = event => {
    if (event.pointerId !== drag?.last.pointerId) {
      return;
    }
    const camera = current(), [x, y] = [event.clientX - drag.last.clientX, event.clientY - drag.last.clientY];
    drag.last = event;
    if (drag.move) {
      drag.move([x, y]);
    } else if (event.shiftKey || event.buttons > 1) {
      camera.target = camera.slide(camera.target, [-x, -y], canvas);
    } else {
      camera.orbit([x, y]);
    }
    onChange();
  };
  canvas.onwheel = event => {
    event.preventDefault();
    const camera = current();
    camera.distance = clamp(camera.distance * Math.exp(event.deltaY / 800), camera.size / 1000, camera.size * 100);
    onChange();
  };
}
