// The Clips view: a list, a timeline, and the compression error of each joint.

import { $, add, count } from "../../view/elements.js";
import { addScaled } from "../../view/maths.js";
import { on, send, shared } from "./connection.js";
import { addRow, addSvg, applySearch, choose, emptied, setText, toast } from "./dom.js";
import { Clock } from "./transport.js";
import { FollowCamera, jointPoints, markJoint } from "./viewport.js";

/** @import { Clip, ClipDetails, Span } from "./protocol.js" */

const clipClock = new Clock();
const shownClip = {
  /** @type {Clip | undefined} */
  clip: undefined,
  /** @type {ClipDetails | null} */
  details: null,
  /** @type {number | null} */
  joint: null,
  /** Each curve's samples, and where its present value is written. @type {[number[], HTMLElement][]} */
  curves: [],
};

const clipPhase = () => clipClock.position / clipClock.last || 0;

/** The two samples around the present moment, and the share of the second. @template T @param {T[]} samples */
function samplesAround(samples) {
  const at = clipPhase() * (samples.length - 1);
  return { before: samples[Math.floor(at)], after: samples[Math.ceil(at)], share: at % 1 };
}

/** @param {number} index */
function selectClip(index) {
  const clip = shared.assets?.clips[index];
  if (clip?.name !== shownClip.clip?.name) {
    Object.assign(shownClip, { details: null, joint: null, curves: [] });
    clipClock.position = 0;
    ["tracks", "errors", "clip-facts"].forEach(emptied);
  }
  shownClip.clip = clip;
  choose($("clips"), index);
  setText($("clip-name"), clip?.name ?? "No clips");
  if (clip) {
    clipClock.fit(clip);
    send({ type: "describe_clip", clip: clip.name });
  }
}

/** @param {string} name @param {string} kind */
function addTrack(name, kind) {
  const track = add($("tracks"), "div", "", `track ${kind}`), label = add(track, "div");
  add(label, "span", name).title = name;
  return { value: add(label, "small", kind), lane: add(track, "div", "", "lane") };
}

function addRuler() {
  const { lane, value } = addTrack("Frame", "ruler");
  value.textContent = "";
  const spacings = [1, 10, 100, 1000, 10000].flatMap(power => [power, 2 * power, 5 * power]);
  const spacing = spacings.find(frames => clipClock.last / frames <= 22) ?? clipClock.last;
  for (let frame = 0; frame <= clipClock.last; frame += spacing) {
    add(lane, "span", String(frame)).style.left = `${100 * frame / clipClock.last || 0}%`;
  }
}

/** A track for each name. @param {Span[]} spans @param {string} kind @param {Clip} clip */
function addSpans(spans, kind, { duration, frame_rate }) {
  for (const name of new Set(spans.map(span => span[0]))) {
    const { lane } = addTrack(name, kind);
    for (const [, start, end] of spans.filter(span => span[0] === name)) {
      const frames = [...new Set([start, end].map(time => +(time * frame_rate).toFixed(1)))].join(" to ");
      for (const [from, to] of start <= end ? [[start, end]] : [[start, duration], [0, end]]) {
        const bar = Object.assign(add(lane, "i"), { title: `${name}: frame ${frames}` });
        Object.assign(bar.style, { left: `${100 * from / duration || 0}%`, width: `${100 * (to - from) / duration || 0}%` });
      }
    }
  }
}

/** @param {string} name @param {string} kind @param {number[]} samples */
function addCurve(name, kind, samples, ceiling = 0) {
  const { lane, value } = addTrack(name, kind), low = Math.min(0, ...samples), high = Math.max(ceiling, ...samples);
  const points = samples.map((sample, at) => `${at / (samples.length - 1) || 0},${(high - sample) / (high - low) || 0}`);
  addSvg(addSvg(lane, "svg", { viewBox: "0 -0.1 1 1.2", preserveAspectRatio: "none" }), "polyline", { points: points.join(" ") });
  shownClip.curves.push([samples, value]);
}

/** @param {ClipDetails} details */
function listErrors({ compression }) {
  const list = emptied("errors"), joints = shared.assets?.joints ?? [];
  setText($("error-note"), compression
    ? `In millimetres, 30 mm from each joint. The bound is ${+compression.bound.toPrecision(3)} mm.`
    : "A package has no sources to compare with. Open its project.");
  const errors = (compression?.joints ?? []).map(([error, time], joint) => ({ error, time, joint }));
  errors.sort((a, b) => b.error - a.error).forEach(({ error, time, joint }, index) => {
    const row = addRow(list, joints[joint].name, error.toFixed(4), () => {
      shownClip.joint = shownClip.joint === joint ? null : joint;
      choose(list, shownClip.joint === null ? -1 : index);
      clipClock.seek(time * clipClock.rate);
    });
    row.style.setProperty("--share", `${Math.min(100, 100 * error / (compression?.bound ?? 1))}%`);
  });
  applySearch("errors");
}

on("assets", ({ clips, default_clip, graph }) => {
  const list = emptied("clips");
  clips.forEach(({ name, duration, is_in_graph }, index) => {
    addRow(list, name, `${is_in_graph ? "graph · " : ""}${duration.toFixed(2)} s`, () => selectClip(index));
  });
  applySearch("clips");
  const found = [shownClip.clip?.name, graph.states[0]?.plays, default_clip].map(name => clips.findIndex(clip => clip.name === name));
  selectClip(found.find(index => index >= 0) ?? 0);
  list.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
});

on("clip", details => {
  const { clip } = shownClip, { compression, path } = details;
  if (clip?.name !== details.name) {
    return;
  }
  Object.assign(shownClip, { details, curves: [] });
  const travel = path.length ? Math.hypot(...addScaled(path[path.length - 1], path[0], -1)) : 0;
  const facts = {
    "Length": `${clip.duration.toFixed(3)} s`,
    "Frames": `${Math.round(clipClock.last)} at ${+clip.frame_rate.toFixed(2)} Hz`,
    "Source": details.source !== clip.name && details.source,
    "Kind": details.is_additive && "Additive, over the rest pose",
    "Root motion": details.has_root_motion ? `${travel.toFixed(2)} m, ${(travel / clip.duration || 0).toFixed(2)} m/s` : "None",
    "Size": compression && count(compression.bytes, "byte"),
  };
  const list = emptied("clip-facts");
  Object.entries(facts).forEach(([term, text]) => text && add(list, "dt", term) && add(list, "dd", text));
  emptied("tracks");
  addRuler();
  addSpans(details.events, "event", clip);
  addSpans(details.windows, "window", clip);
  addSpans(details.markers, "marker", clip);
  addSpans(details.contacts, "contact", clip);
  details.curves.forEach(([name, samples]) => addCurve(name, "curve", samples));
  if (compression) {
    addCurve("Error, mm", "error", compression.curve, compression.bound);
  }
  listErrors(details);
  shared.needsFrame = true;
});

/** A line for a graph or a project, at the present frame. */
function eventLine() {
  const name = $("event-name", "input").value.trim() || "footstep", frame = Math.round(clipClock.position);
  const word = /^[\w./-]+$/.test(name) ? name : `"${name.replace(/["\\\u201c\u201d]/g, "\\$&")}"`;
  return `event ${word} ${frame >= clipClock.last ? "end" : +(frame / clipClock.rate).toFixed(4)}`;
}

export function copyEventLine() {
  clipClock.seek(clipClock.position);
  const line = eventLine();
  navigator.clipboard.writeText(line).then(() => toast(`Copied: ${line}`), () => toast("The browser refused the clipboard.", true));
}

/** Selects the clip so many rows further down, among those that the search shows. @param {number} rows */
export function moveClipSelection(rows) {
  const shown = [...$("clips").querySelectorAll("button")].filter(row => !row.hidden);
  const next = shown[shown.findIndex(row => row.ariaPressed === "true") + rows];
  next?.click();
  next?.scrollIntoView({ block: "nearest" });
}

$("copy-event").onclick = copyEventLine;
$("event-name").oninput = $("onion-skins").onchange = () => { shared.needsFrame = true; };
$("tracks").onpointerdown = $("tracks").onpointermove = event => {
  const lane = $("tracks").querySelector(".lane")?.getBoundingClientRect();
  if (lane && event.buttons === 1 && event.clientX > lane.left - 12 && event.clientX < lane.right + 12) {
    clipClock.seek((event.clientX - lane.left) / lane.width * clipClock.last);
  }
};

/** @type {import("./viewport.js").View} */
export const clipsView = {
  camera: new FollowCamera(0.5, 0.22, 2.2),
  clock: () => shownClip.clip ? clipClock : null,
  subject: () => shownClip.clip
    ? { kind: "clip", clip: shownClip.clip.name, time: clipClock.seconds(), onion_skins: $("onion-skins", "input").checked }
    : { kind: "rest" },

  show(frame) {
    const { before, after, share } = samplesAround(shownClip.details?.path ?? []);
    this.camera.follow(frame, before ? addScaled(before, addScaled(after, before, -1), share) : [0, 0, 0]);
    $("tracks").style.setProperty("--playhead", `${100 * clipPhase()}%`);
    for (const [samples, output] of shownClip.curves) {
      const around = samplesAround(samples);
      setText(output, (around.before + (around.after - around.before) * around.share).toFixed(3));
    }
    setText($("event-line"), shownClip.clip ? eventLine() : "");
  },

  annotate(overlay, frame) {
    const path = shownClip.details?.path ?? [], joint = shared.assets?.joints[shownClip.joint ?? -1];
    if ($("root-path", "input").checked && path.length && this.camera.pivot) {
      overlay.lines(path.slice(1).map((point, at) => [path[at], point]), "#5fd0c5", 2);
      overlay.dots(path, "#5fd0c5", 5);
      overlay.dots([this.camera.pivot], "#fff", 8);
    }
    if (joint) {
      markJoint(overlay, jointPoints(frame)[shownClip.joint ?? 0], joint.name);
    }
  },
};
