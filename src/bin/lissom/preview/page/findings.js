// The Findings view: what `lissom check` and `lissom vary` find, and the moment of each.

import { $, add, count } from "../../view/elements.js";
import { on, send, shared } from "./connection.js";
import { addRow, applySearch, choose, emptied, refill, setText } from "./dom.js";
import { showGraph } from "./graph.js";
import { recordingClock } from "./transport.js";
import { FollowCamera, jointPoints, markJoint } from "./viewport.js";

/** The ticks around the finding that is selected. @type {import("./protocol.js").Recording | null} */
let excerpt = null;

on("assets", () => {
  excerpt = null;
  ["findings", "finding-count", "findings-summary"].forEach(emptied);
  refill("finding-notes", [], () => {});
});

on("recording", recording => {
  excerpt = recording.is_capture ? null : recording;
  // It may be about a body of another size.
  findingsView.camera.pivot = null;
  if (!excerpt) {
    choose($("findings"), -1);
  }
});

on("findings", ({ findings, progress, notes }) => {
  const list = $("findings");
  // Findings are only ever added, so the rows that are there keep their selection.
  for (let index = list.children.length; index < findings.length; index++) {
    const { tool, title, detail, has_moment } = findings[index];
    addRow(list, title, `${tool} · ${detail}`, () => {
      choose(list, index);
      send({ type: "open_finding", index });
    }).disabled = !has_moment;
  }
  applySearch("findings");
  setText($("finding-count"), findings.length ? String(findings.length) : "");
  setText($("findings-summary"), progress ? `${progress[0]}…` : findings.length ? count(findings.length, "finding") : "Nothing found");
  Object.assign($("findings-progress", "progress"), { hidden: !progress, value: progress?.[1] ?? 0 });
  refill("finding-notes", notes, element => notes.forEach(note => add(element, "p", note, "note")));
});

/** @type {import("./viewport.js").View} */
export const findingsView = {
  camera: new FollowCamera(0.7, 0.2, 2.3),
  clock: () => excerpt && recordingClock,
  subject: () => excerpt ? { kind: "recording", tick: Math.round(recordingClock.position) } : { kind: "rest" },
  // A finding of `lissom vary` is about goals and shapes, and has no graph.
  gizmos: () => excerpt?.graph ? [] : ["goals", "shapes"],
  enter: () => send({ type: "run_checks" }),

  show(frame) {
    this.camera.follow(frame, frame.origin ?? [0, 0, 0]);
    showGraph(excerpt?.graph ?? null, frame);
  },

  annotate(overlay, frame) {
    const joint = excerpt?.joint ?? -1;
    if (shared.assets?.joints[joint]) {
      markJoint(overlay, jointPoints(frame)[joint], shared.assets.joints[joint].name);
    }
  },
};
