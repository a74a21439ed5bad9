// From the glTF humanoid's one file, `lissom new` and `lissom preview` give a character that runs up stairs.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { ROOT, Workspace, skip } from "./tool.js";

const corpus = process.env.LISSOM_CORPUS ?? path.join(ROOT, "../shared/corpus");
const humanoid = path.resolve(corpus, "gltf/quaternius/human-base-animations.glb");
if (!fs.existsSync(humanoid)) {
  skip(`there is no corpus at ${corpus}`);
}
const { lookAtTheStairs, openPage, pause, shows, stepTicks, texts } = await import("./browser.js");

test("the starter project runs up the stairs, and plants each foot on the way", async context => {
  const work = new Workspace(context);
  assert.equal(work.run("new", humanoid, "--name", "hero").status, 0);
  const page = await openPage(context, await work.preview("hero.cook"), "drive");
  await shows(page, "#handles", /look-at/);
  await pause(page);
  await lookAtTheStairs(page);
  await page.keyboard.down("Shift");
  await page.keyboard.down("KeyW");

  const planted = new Set();
  let height = 0, speed = 0;
  for (let tick = 0; tick < 240 && height < 1.2; tick += 3) {
    await stepTicks(page, 3);
    [speed, height] = (await texts(page, "#drive-speed, #drive-height")).map(parseFloat);
    (await texts(page, "#feet dd")).forEach((contact, leg) => height > 0 && contact.startsWith("plant") && planted.add(leg));
  }
  assert.ok(height >= 1.2 && speed > 3, `${height} m up, at ${speed} m/s`);
  assert.equal(planted.size, 2);
  await shows(page, "#status, #problem, #toast", /^Up to date$/);
});
