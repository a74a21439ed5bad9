// Opens a preview in headless Chromium, and reads what it shows.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { skip } from "./tool.js";

const TIMEOUT = 90_000;

const folders = process.env.PATH.split(path.delimiter);
const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap(name => folders.map(folder => path.join(folder, name))).find(fs.existsSync) ?? skip("Chromium is not installed");
const { chromium } = await import("playwright-core").catch(() => skip("playwright-core is not installed: run npm ci"));
const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
const browser = await chromium.launch({ executablePath, args });
after(() => browser.close());

/** The test fails if the page's script does, or if the page asks for anything but itself. */
export async function openPage(context, url, view) {
  // Software rendering costs by the pixel.
  const options = { viewport: { width: 1280, height: 720 }, deviceScaleFactor: 0.5, permissions: ["clipboard-read", "clipboard-write"] };
  const page = await browser.newPage(options), faults = [];
  page.setDefaultTimeout(TIMEOUT);
  page.on("pageerror", error => faults.push(error.stack));
  page.on("console", message => /Content Security Policy|WebGL: /.test(message.text()) && faults.push(message.text()));
  page.on("request", request => request.url() !== url.href && faults.push(request.url()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${url}#${view}`);
  return page;
}

/** Repeats a check until it passes. */
export async function eventually(check) {
  for (const end = Date.now() + TIMEOUT; ; await setTimeout(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) {
        throw error;
      }
    }
  }
}

/** The texts of the visible elements that match. */
export const texts = (page, selector) => page.locator(selector).filter({ visible: true }).allTextContents();

/** Waits until those texts, joined by " | ", match a pattern, and returns the match. */
export function shows(page, selector, pattern) {
  return eventually(async () => {
    const text = (await texts(page, selector)).join(" | ");
    assert.match(text, pattern);
    return text.match(pattern);
  });
}

export async function pause(page) {
  await page.getByRole("button", { name: "Pause" }).click();
  await shows(page, "#play", /Play/);
}

/** Steps a paused animator, so that the outcome does not depend on the machine's speed. */
export async function stepTicks(page, ticks) {
  const [, before] = await shows(page, "#position", /^Tick (\d+) · paused/);
  await page.locator("#step-on").evaluate((button, count) => Array.from({ length: count }, () => button.click()), ticks);
  await shows(page, "#position", new RegExp(`^Tick ${Number(before) + ticks} · paused`));
}

/** A part of the viewport without its overlay, once it has stopped changing. */
export async function picture(page, clip = { x: 400, y: 220, width: 400, height: 260 }) {
  const take = () => page.screenshot({ clip, scale: "device" });
  const setOpacity = opacity => page.locator("#overlay").evaluate((canvas, value) => { canvas.style.opacity = value; }, opacity);
  await setOpacity("0");
  let last = await take();
  await eventually(async () => {
    const before = last;
    assert.ok(before.equals(last = await take()));
  });
  await setOpacity("1");
  return last;
}

/** Turns the Drive view's camera to look along +Z, so that W leads straight up the stairs. */
export async function lookAtTheStairs(page) {
  await page.mouse.move(300, 600);
  await page.mouse.down();
  await page.mouse.move(360, 600);
  await page.mouse.up();
}
