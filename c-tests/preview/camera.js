// The camera keeps the character's feet in sight.

import assert from "node:assert/strict";
import test from "node:test";
import { Camera } from "../../src/bin/lissom/view/camera.js";

// A hill 2 m high, whose top edges are at Z = 6 and 10.
const HILL = [[0, 0], [2, 0], [6, 2], [10, 2], [14, 0], [16, 0]];

/** The rise in a metre of the line from the feet to the eye. */
function sightLine(z, yaw, pitch, profile = HILL) {
  const camera = Object.assign(new Camera(yaw, pitch), { target: [0, 1, z], distance: 6 });
  camera.lookOver([0, 0, z], profile);
  const eye = camera.eye();
  return eye[1] / Math.hypot(eye[0], eye[2] - z);
}

const assertNear = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-9, `${actual} is not ${expected}`);

test("it rises just enough to see over a hill, from either side and in any period", () => {
  assertNear(sightLine(15, Math.PI, 0), 2 / 5);
  assertNear(sightLine(15 - 32, Math.PI, 0), 2 / 5);
  assertNear(sightLine(15, 0, 0), 2 / 7);
  // At 60 degrees to the slope, the edge is twice as far away.
  assertNear(sightLine(1, Math.PI / 3, 0), 2 / 10);
});

test("it stays where it is if nothing is in the way", () => {
  const unchanged = pitch => (1 + 6 * Math.sin(pitch)) / (6 * Math.cos(pitch));
  assertNear(sightLine(15, Math.PI, 0.6), unchanged(0.6));
  assertNear(sightLine(15, Math.PI / 2, 0), unchanged(0));
  assertNear(sightLine(15, Math.PI, -0.6, []), unchanged(-0.6));
});
