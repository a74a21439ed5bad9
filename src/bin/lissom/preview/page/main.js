// The tabs, the status, the keyboard, and the loop that asks the tool for frames.

import { steerCamera } from "../../view/camera.js";
import { $, add, count } from "../../view/elements.js";
import { clipsView, copyEventLine, moveClipSelection } from "./clips.js";
import { connect, on, send, shared } from "./connection.js";
import { applySearch, choose, emptied, setText, toast } from "./dom.js";
import { STEERING_KEYS, driveView, driver, grabHandle, nextGround } from "./drive.js";
import { findingsView } from "./findings.js";
import { graphView, openCapture, restart } from "./graph.js";
import { retargetingView } from "./retargeting.js";
import { liveClock, showTransport, step } from "./transport.js";
import { drawFrame, hasWebGl } from "./viewport.js";

const VIEWS = { clips: clipsView, graph: graphView, drive: driveView, retargeting: retargetingView, findings: findingsView };
const VIEW_NAMES = /** @type {(keyof typeof VIEWS)[]} */ (Object.keys(VIEWS));
/** A page that was hidden or busy for longer does not catch up. */
const LONGEST_STEP_SECONDS = 1;

const page = {
  name: VIEW_NAMES[0],
  /** Of the assets. Zero until there are any. */
  version: 0,
  /** @type {import("./protocol.js").Frame | null} */
  frame: null,
  /** Whether a frame has been asked for, and whether it will still fit the view when it comes. */
  isWaiting: false,
  isWanted: false,
  /** When the clock last advanced, in milliseconds. */
  time: 0,
};

const currentView = () => VIEWS[page.name];
const isLive = () => currentView().clock() === liveClock;

function discardFrame() {
  Object.assign(page, { frame: null, isWanted: false });
  shared.needsFrame = true;
}

/** @param {keyof typeof VIEWS} name */
function showView(name) {
  page.name = name;
  history.replaceState(null, "", `#${name}`);
  choose($("tabs"), VIEW_NAMES.indexOf(name));
  document.querySelectorAll("[data-views]").forEach(element => {
    element.toggleAttribute("hidden", !element.getAttribute("data-views")?.split(" ").includes(name));
  });
  discardFrame();
  if (shared.assets) {
    currentView().enter?.();
  }
}

/** @param {number} now */
function animate(now) {
  requestAnimationFrame(animate);
  const view = currentView(), clock = view.clock(), { frame } = page;
  if (shared.assets && !page.isWaiting) {
    if (clock?.isPlaying) {
      clock.advance(Math.min((now - page.time) / 1000, LONGEST_STEP_SECONDS));
    }
    page.time = now;
    if (clock?.isPlaying || shared.needsFrame) {
      Object.assign(page, { isWaiting: true, isWanted: true });
      send({ type: "frame", of: view.subject(), gizmos: view.gizmos?.() ?? [] });
      showTransport(clock);
    }
  }
  if (frame && shared.needsDrawing) {
    shared.needsDrawing = false;
    drawFrame(view, frame);
  }
}

on("frame", frame => {
  page.isWaiting = false;
  if (page.isWanted) {
    page.frame = frame;
    currentView().show(frame);
    shared.needsDrawing = true;
    // The label names the frame that is shown, so it waits while a seek or a pause is on its way.
    if (!shared.needsFrame) {
      showTransport(currentView().clock());
      setText($("position"), currentView().clock()?.label() ?? "");
    }
  }
});

on("failure", ({ message, ends_frame }) => {
  const clock = currentView().clock();
  page.isWaiting &&= !ends_frame;
  // A reload may have removed what was asked for.
  if (!ends_frame || page.isWanted) {
    toast(message, true);
  }
  if (ends_frame && page.isWanted && clock) {
    clock.isPlaying = false;
    showTransport(clock);
  }
});

on("title", title => {
  setText($("title"), title);
  document.title = `${title} · Lissom`;
});

on("assets", assets => {
  const isFirst = !page.version, warnings = [...assets.warnings];
  if (!isFirst && page.version !== assets.version) {
    toast("Reloaded");
  }
  page.version = assets.version;
  if (!hasWebGl) {
    warnings.push("This browser has no WebGL 2, so only skeletons are drawn.");
  }
  setText($("summary"), `${count(assets.joints.length, "joint")} · ${count(assets.clips.length, "clip")}`);
  Object.assign($("show-warnings"), { textContent: count(warnings.length, "warning"), hidden: !warnings.length });
  const list = emptied("warnings");
  warnings.forEach(warning => add(list, "li", warning));
  $("loading").hidden = true;
  document.body.classList.remove("empty");
  const usual = assets.has_default_graph ? "clips" : "drive";
  showView(isFirst ? VIEW_NAMES.find(name => location.hash === `#${name}`) ?? usual : page.name);
});

on("recording", ({ is_capture }) => {
  showView(is_capture && shared.expectsCapture ? "graph" : page.name);
  shared.expectsCapture &&= !is_capture;
});

on("status", ({ progress, problem }) => {
  const text = progress ? `${progress.stage} ${progress.subject}` : problem ? "Error" : shared.assets ? "Up to date" : "Starting";
  Object.assign($("status"), { textContent: text, className: progress ? "busy" : problem ? "bad" : "good" });
  Object.assign($("cook-progress", "progress"), { hidden: !progress, value: progress?.done ?? 0, max: progress?.total || 1 });
  setText($("loading"), problem && !progress ? "Waiting for the file to be saved again" : `${text}…`);
  $("problem").hidden = !problem;
  // "Reloaded" must not stay beside the error of a later save.
  $("toast").hidden ||= !!problem;
  setText($("problem-place"), [problem?.file, problem?.line && `line ${problem.line}`].filter(Boolean).join(", "));
  setText($("problem-message"), problem?.message ?? "");
  setText($("problem-excerpt"), problem?.excerpt ?? "");
  $("problem-note").hidden = !shared.assets;
});

on("connection", isOpen => {
  $("stopped").hidden = isOpen;
  page.isWaiting = !isOpen;
  if (!isOpen) {
    Object.assign($("status"), { textContent: "Stopped", className: "bad" });
  }
});

function togglePlaying() {
  currentView().clock()?.toggle();
  showTransport(currentView().clock());
}

function frameCharacter() {
  currentView().camera.pivot = null;
  shared.needsFrame = true;
}

/** By the character that a key types. @type {Record<string, () => void>} */
const SHORTCUTS = {
  ...Object.fromEntries(VIEW_NAMES.map((name, index) => [index + 1, () => showView(name)])),
  " ": togglePlaying,
  "arrowleft": () => step(currentView().clock(), -1),
  "arrowright": () => step(currentView().clock(), 1),
  "arrowup": () => page.name === "clips" && moveClipSelection(-1),
  "arrowdown": () => page.name === "clips" && moveClipSelection(1),
  "home": () => currentView().clock()?.seek(0),
  "f": frameCharacter,
  "m": () => $("show-mesh").click(),
  "k": () => $("show-skeleton").click(),
  "o": () => page.name === "clips" && $("onion-skins").click(),
  "e": () => page.name === "clips" && copyEventLine(),
  "j": () => { driver.jumps = isLive(); },
  "g": () => isLive() && nextGround(),
  "t": () => isLive() && $("strafe").click(),
  "r": () => isLive() && restart(),
  "/": () => [...document.querySelectorAll("input")].find(box => box.type === "search" && box.checkVisibility())?.select(),
  "?": () => $("shortcuts").togglePopover(),
};

onkeydown = event => {
  const target = /** @type {HTMLElement} */ (event.target), key = event.key?.toLowerCase();
  driver.runs = event.shiftKey;
  if (key === "escape" || key === "enter" && target.matches("input")) {
    target.blur();
  }
  const isTyping = target.matches("[type=search], [type=text], [type=number], select");
  const isOwnKey = target.matches("#parameters [type=range]") && key.startsWith("arrow") || key === " " && target.matches("[type=checkbox]");
  if (isTyping || isOwnKey || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  // On other keyboard layouts, the keys in these places type the other views' shortcuts.
  if (isLive() && event.code in STEERING_KEYS) {
    driver.keys.add(event.code);
  } else if (Object.hasOwn(SHORTCUTS, key)) {
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) {
      SHORTCUTS[key]();
    }
  }
};
onkeyup = event => {
  driver.runs = event.shiftKey;
  driver.keys.delete(event.code);
};
onblur = () => driver.keys.clear();
// After a click on a control, the keys go back to the character.
document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLElement && target.matches("select:hover, [type=checkbox]:hover")) {
    target.blur();
  }
});

ondragover = event => event.preventDefault();
ondrop = event => {
  event.preventDefault();
  openCapture(event.dataTransfer?.files[0]);
};

/** While the character runs, Shift is down, but a drag still orbits. @param {PointerEvent} event */
function takeDrag(event) {
  const { camera } = currentView(), moveHandle = page.name === "drive" ? grabHandle(event) : undefined;
  return moveHandle ?? (driver.keys.size ? camera.orbit.bind(camera) : undefined);
}

const redraw = () => { shared.needsDrawing = true; };
steerCamera($("overlay"), () => currentView().camera, redraw, takeDrag);
new ResizeObserver(redraw).observe($("overlay"));
$("show-mesh").onchange = $("show-skeleton").onchange = $("root-path").onchange = redraw;
$("overlay").ondblclick = frameCharacter;
$("play").onclick = togglePlaying;
$("step-back").onclick = SHORTCUTS.arrowleft;
$("step-on").onclick = SHORTCUTS.arrowright;
$("scrub").oninput = () => currentView().clock()?.seek($("scrub", "input").valueAsNumber);
$("tabs").querySelectorAll("button").forEach((tab, index) => { tab.onclick = () => showView(VIEW_NAMES[index]); });
document.querySelectorAll("[type=search]").forEach(box => box.addEventListener("input", () => applySearch(box.id.replace(/-search$/, ""))));

connect();
requestAnimationFrame(animate);
