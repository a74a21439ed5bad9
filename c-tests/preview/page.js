// Uses each view as an animator would, on the mannequin. Expected values come from assets/README.md, from the
// graphs' text, and from the other commands' output.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { eventually, lookAtTheStairs, openPage, pause, picture, shows, stepTicks, texts } from "./browser.js";
import { ROOT, Workspace } from "./tool.js";

const MANNEQUIN = ["mannequin.usda", "mannequin.graph", "mannequin.setup"];
const PROJECT = "rig mannequin.usda\nsetup mannequin.setup\ngraph mannequin.graph\n";
const CURRENT_STATES = ".state.current .name";

async function setNumber(page, name, value) {
  const box = page.getByRole("spinbutton", { name, exact: true });
  await box.fill(value);
  await box.press("Enter");
}

test("a project is driven, edited and reloaded", async context => {
  const work = new Workspace(context, MANNEQUIN), markup = "<img src=x>";
  work.write("hero.cook", `${PROJECT}clip "${markup}" from wave\n  curve smile 0 0 end 1\n`);
  work.write("mannequin.graph", work.read("mannequin.graph").replace("clip run", "  window push 0.2 0.4\nclip run") + "slot action\n");
  const page = await openPage(context, await work.preview("hero.cook"), "drive");
  await shows(page, "#summary", /^22 joints · 5 clips$/);
  await pause(page);

  await context.test("the keys take it up the stairs, and the history leads back", async () => {
    await lookAtTheStairs(page);
    await page.keyboard.down("Shift");
    await page.keyboard.down("KeyW");
    // After 2.1 s at up to 3.5 m/s it is on the landing, which starts 5.4 m away and is 8 steps of about 17 cm up.
    await stepTicks(page, 126);
    await page.keyboard.up("KeyW");
    await page.keyboard.up("Shift");
    assert.deepEqual(await texts(page, "#drive-state, #drive-speed"), ["move", "3.50 m/s"]);
    await shows(page, "#drive-height", /^1\.3\d m$/);
    const [, tick] = await shows(page, "#position", /Tick (\d+)/);
    await page.locator("#scrub").fill(String(tick - 126));
    await shows(page, "#position", /126 back/);
    assert.deepEqual(await texts(page, "#drive-state, #drive-height, #feet dd"), ["idle", "0.00 m", "planted", "planted"]);
  });

  await context.test("a hand follows its target", async () => {
    await page.getByLabel("hand_l reach").check();
    await shows(page, "#position", /paused/);
    const before = await picture(page);
    // The target is the only magenta on the overlay.
    const [x, y] = await page.locator("#overlay").evaluate(canvas => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height), box = canvas.getBoundingClientRect();
      const at = data.findIndex((red, i) => i % 4 === 0 && red === 0xe2 && data[i + 1] === 0x55) / 4;
      return [box.left + at % canvas.width / devicePixelRatio, box.top + at / canvas.width / devicePixelRatio];
    });
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x - 30, y - 50);
    await page.mouse.up();
    await eventually(async () => assert.ok(!before.equals(await picture(page))));
    await page.getByLabel("hand_l reach").uncheck();
  });

  await context.test("parameters and slots show in the diagram and the log", async () => {
    await page.keyboard.press("2");
    await shows(page, CURRENT_STATES, /^idle \| none \| none$/);
    await setNumber(page, "speed", "2.4");
    await stepTicks(page, 9);
    // Half way through a fade of 0.3 s.
    assert.deepEqual((await texts(page, ".state .share")).slice(0, 2), ["50%", "50%"]);
    await page.getByRole("button", { name: "Fire wave" }).click();
    await stepTicks(page, 40);
    await shows(page, CURRENT_STATES, /^move \| wave \| none$/);
    await shows(page, ".caption", /^move: speed 2.40$/);
    await shows(page, "#log span", /footstep/);
    await page.getByLabel("What action plays").selectOption(markup);
    await page.getByRole("button", { name: "Play action" }).click();
    await stepTicks(page, 1);
    await shows(page, ".layer h3 small", /slot · <img src=x>/);
    await page.getByRole("button", { name: "Stop action" }).click();
    await stepTicks(page, 30);
    await shows(page, "#log span", /action is interrupted/);
  });

  await context.test("a broken graph is reported, and a good one keeps the parameters and the camera", async () => {
    const good = work.read("mannequin.graph"), line = good.split("\n").findIndex(text => text.includes("point run")) + 1;
    work.write("mannequin.graph", good.replace("point run", "point rnu"));
    await shows(page, "#problem", new RegExp(`mannequin.graph, line ${line}\\s+there is no clip named 'rnu'.*\\s+point rnu 3.5`));
    await stepTicks(page, 5);
    await shows(page, CURRENT_STATES, /^move/);

    // Only the ground shows there.
    const corner = { x: 270, y: 480, width: 120, height: 120 }, usual = await picture(page, corner);
    await page.locator("#overlay").dispatchEvent("wheel", { deltaY: 600 });
    await eventually(async () => assert.ok(!usual.equals(await picture(page, corner))));
    const zoomedOut = await picture(page, corner);
    work.saveByRename("mannequin.graph", good.replace("parameter wave", "parameter mood int 3\nparameter wave"));
    await shows(page, ".parameter span", /^speed \| mood \| wave$/);
    await shows(page, "#status, #problem", /^Up to date$/);
    assert.deepEqual(await page.locator(".parameter [type=number]").evaluateAll(boxes => boxes.map(box => box.value)), ["2.40", "3"]);
    assert.ok(zoomedOut.equals(await picture(page, corner)));
  });

  await context.test("a clip shows its frames and notes, and gives the line for an event", async () => {
    await page.keyboard.press("1");
    await pause(page);
    await page.keyboard.press("/");
    await page.keyboard.type("wal");
    await page.keyboard.press("Escape");
    assert.deepEqual(await texts(page, "#clips span"), ["walk"]);
    await page.locator("#clips button", { hasText: "walk" }).click();
    await shows(page, "#clip-facts", /Frames32 at 30 Hz.*1\.30 m\/s/);
    const titles = kind => page.locator(`.track.${kind} i`).evaluateAll(marks => marks.map(mark => mark.title));
    assert.deepEqual(await titles("event"), ["footstep: frame 0", "footstep: frame 16"]);
    assert.deepEqual(await titles("marker"), ["left: frame 0", "right: frame 16"]);
    assert.deepEqual(await titles("window"), ["push: frame 6 to 12"]);
    assert.deepEqual(await texts(page, ".track.contact > div > span"), ["left", "right"]);
    const errors = (await texts(page, "#errors small")).map(Number);
    assert.ok(errors.length === 22 && errors[0] > 0 && errors[0] <= 0.1, String(errors));

    await page.locator("#scrub").fill("5");
    await page.keyboard.press("ArrowRight");
    await shows(page, "#position", /^Frame 6 \/ 32 · 0.200 s$/);
    await page.keyboard.press("e");
    await shows(page, "#toast", /Copied/);
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "event footstep 0.2");
    const plain = await picture(page);
    await page.keyboard.press("o");
    await eventually(async () => assert.ok(!plain.equals(await picture(page))));

    await page.locator("#clips-search").fill("img");
    await page.locator("#clips button", { hasText: markup }).click();
    await page.locator("#scrub").fill("27");
    await shows(page, ".track.curve", /^smile0.500$/);
    assert.equal(await page.locator("img").count(), 0);
  });

  await context.test("a saved project is cooked again, and the page says when the tool has stopped", async () => {
    work.write("hero.cook", `${PROJECT}clip stroll from walk\n`);
    await page.locator("#clips-search").fill("");
    await shows(page, "#clips span", /stroll/);
    await work.stop();
    await shows(page, "#stopped", /The preview has stopped/);
  });
});

test("a finding leads to its moment, and its capture can be scrubbed", async context => {
  const work = new Workspace(context, [...MANNEQUIN, "post.setup"]);
  work.write("cut.graph", "version 2\nparameter go bool\nstate idle clip idle\nstate run clip run\ntransition idle -> run cut when go\n");
  fs.copyFileSync(`${ROOT}/tests/fixtures/broken_interaction.setup`, work.path("broken.setup"));
  const setups = ["--setup", "mannequin.setup", "--setup", "broken.setup"];
  work.run("cook", "mannequin.usda", "-o", "hero.lsr");
  const { faults } = JSON.parse(work.run("check", "hero.lsr", "cut.graph", ...setups, "--json").stdout);
  const pop = faults.find(fault => fault.kind === "pop" && fault.from === "idle");
  const page = await openPage(context, await work.preview("hero.lsr", "--graph", "cut.graph", ...setups), "findings");

  await shows(page, "#findings-summary", /^\d+ findings$/);
  assert.equal((await texts(page, "#findings small")).filter(text => text.startsWith("check")).length, faults.length);
  await page.locator("#findings button", { hasText: `pop: ${pop.joint}, ${pop.size.toFixed(1)} mm` }).click();
  await shows(page, "#position", new RegExp(`^Tick ${pop.tick} /`));
  await shows(page, CURRENT_STATES, /^run$/);
  await page.keyboard.press("ArrowLeft");
  await shows(page, CURRENT_STATES, /^idle$/);
  await page.locator("#findings button", { hasText: /^residual.*vary · in \d+ of 18 cases of clip idle/ }).first().click();
  await shows(page, "#diagram", /^$/);

  await page.locator("#capture-file").setInputFiles(work.path("cut.graph"));
  await shows(page, "#toast", /^cut.graph: /);
  await page.locator("#capture-file").setInputFiles(work.path(pop.capture));
  await shows(page, "#capture-name", /pop\.capture$/);
  const lines = work.run("replay", "hero.lsr", pop.capture).stdout.trim().split("\n");
  for (const line of [lines.at(-1), lines[pop.tick - 2], lines[pop.tick - 1]]) {
    const [, tick, state] = line.match(/^tick (\d+) .*: (\w+)/);
    await page.locator("#scrub").fill(tick);
    await shows(page, "#position", new RegExp(`^Tick ${tick} /`));
    assert.deepEqual(await texts(page, CURRENT_STATES), [state]);
  }
  await page.getByRole("button", { name: "Back to live" }).click();
  await shows(page, "#position", /live/);
});

test("retargeting marks the joints that the map leaves out", async context => {
  const work = new Workspace(context, ["mannequin.usda", "hero.usda"]);
  work.write("hero.cook", "rig mannequin.usda\nretarget hero.usda only up_from_back\n");
  const page = await openPage(context, await work.preview("hero.cook"), "retargeting");
  await shows(page, "#retargeted span", /^up_from_back$/);
  await pause(page);
  const unmapped = await texts(page, "#joint-map .unmapped span");
  assert.ok(unmapped.includes("hair_0") && unmapped.every(name => /^(hair|cape|skirt)/.test(name)), String(unmapped));
  await shows(page, "#joint-map button", /foot_lfrom foot_l/);
});

test("Shift runs faster than the jog, and a jump that is a bool ends", async context => {
  const work = new Workspace(context, ["mannequin.usda"]);
  work.write("mannequin.graph", `version 2
parameter speed float
parameter jump bool
clip jog from run
state move blend1d speed
  point walk 1
  point jog 2
  point run 4
state hop clip wave
transition move -> hop cut when jump
transition hop -> move cut when not jump
`);
  const page = await openPage(context, await work.preview("mannequin.usda"), "drive");
  await pause(page);
  assert.equal(await page.locator("#run-speed").inputValue(), "4.00");
  await page.keyboard.press("j");
  await stepTicks(page, 1);
  await shows(page, "#drive-state", /^hop$/);
  await stepTicks(page, 2);
  assert.deepEqual(await texts(page, "#drive-state"), ["move"]);

  // The second is the key's repeat.
  await page.keyboard.down("t");
  await page.keyboard.down("t");
  assert.ok(await page.locator("#strafe").isChecked());
});

test("a matched character shows its candidates", async context => {
  const work = new Workspace(context, [...MANNEQUIN, "matching.cook"]);
  const page = await openPage(context, await work.preview("matching.cook"), "drive");
  await pause(page);
  await setNumber(page, "Run, m/s", "3.5");
  await page.keyboard.down("Shift");
  await page.keyboard.down("KeyD");
  await stepTicks(page, 120);
  await shows(page, "#match-summary", /^run at/);
  await shows(page, "#drive-speed", /^3\.[3-7]/);
  const costs = (await texts(page, ".candidate small")).map(Number);
  assert.ok(costs.length > 1);
  assert.deepEqual(costs, costs.toSorted((a, b) => a - b));
});
