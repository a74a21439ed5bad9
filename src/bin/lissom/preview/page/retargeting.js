// The Retargeting view: the source beside the target, and the joint map.

import { $, count } from "../../view/elements.js";
import { on, shared } from "./connection.js";
import { addRow, applySearch, choose, emptied, setText } from "./dom.js";
import { Clock } from "./transport.js";
import { FollowCamera, jointPoints, markJoint } from "./viewport.js";

const retargetClock = new Clock();
const retargeted = {
  source: 0,
  clip: 0,
  /** The joints that no line of the map names, in the target and in the source. @type {number[][]} */
  unmapped: [[], []],
  /** The joint that is selected in each of the two. @type {(number | undefined)[]} */
  selected: [],
};

const retargetSource = () => shared.assets?.retargets[retargeted.source];

/** @param {import("./protocol.js").Retarget} source */
function listJointMap({ file, joints: sourceJoints, pairs, helpers, scale }) {
  const list = emptied("joint-map"), joints = shared.assets?.joints ?? [];
  retargeted.selected = [];
  retargeted.unmapped = [
    [...joints.keys()].filter(joint => ![...pairs, ...helpers].some(pair => pair[1] === joint)),
    [...sourceJoints.keys()].filter(joint => !pairs.some(pair => pair[0] === joint)),
  ];
  const addJoint = (/** @type {string} */ name, /** @type {string} */ note, /** @type {(number | undefined)[]} */ selected) => {
    const index = list.children.length;
    return addRow(list, name, note, () => {
      Object.assign(retargeted, { selected });
      choose(list, index);
      shared.needsDrawing = true;
    });
  };
  const [inTarget, inSource] = retargeted.unmapped;
  inTarget.forEach(joint => addJoint(joints[joint].name, "unmapped in target", [joint]).classList.add("unmapped"));
  inSource.forEach(joint => addJoint(sourceJoints[joint].name, "unmapped in source", [undefined, joint]).classList.add("unmapped"));
  pairs.forEach(([from, to]) => addJoint(joints[to].name, `from ${sourceJoints[from].name}`, [to, from]));
  helpers.forEach(([driver, joint]) => addJoint(joints[joint].name, `follows ${joints[driver].name}`, [joint]));
  applySearch("joint-map");
  setText($("map-summary"), `${file}: ${count(pairs.length, "pair")}. Unmapped, in red: ${inTarget.length} in the target and ${
    inSource.length} in the source, which is drawn at ${scale.toPrecision(3)} times its size.`);
}

on("assets", ({ retargets }) => {
  const list = emptied("retargeted"), rows = retargets.flatMap(({ clips }, source) => clips.map((_, clip) => ({ source, clip })));
  const select = (/** @type {number} */ index) => {
    const { source, clip } = Object.assign(retargeted, rows[index]);
    choose(list, index);
    retargetClock.fit(retargets[source].clips[clip]);
    listJointMap(retargets[source]);
    shared.needsFrame = true;
  };
  rows.forEach(({ source, clip }, index) => {
    const { file, clips } = retargets[source];
    addRow(list, clips[clip].name, retargets.length > 1 ? file : `${clips[clip].duration.toFixed(2)} s`, () => select(index));
  });
  applySearch("retargeted");
  $("no-retargets").hidden = rows.length > 0;
  ["joint-map", "map-summary"].forEach(emptied);
  if (rows.length) {
    select(Math.max(0, rows.findIndex(({ source, clip }) => source === retargeted.source && clip === retargeted.clip)));
  }
});

/** @type {import("./viewport.js").View} */
export const retargetingView = {
  camera: new FollowCamera(0.15, 0.2, 2.0),
  clock: () => retargetSource() ? retargetClock : null,
  subject: () => retargetSource()
    ? { kind: "retargeting", source: retargeted.source, clip: retargeted.clip, time: retargetClock.seconds() }
    : { kind: "rest" },
  sourceJoints: () => retargetSource()?.joints ?? [],

  show(frame) {
    // The source may travel without root motion, so the camera follows the middle of all joints.
    const points = frame.figures.flatMap((_, figure) => jointPoints(frame, figure));
    const [x, z] = [0, 2].map(axis => points.reduce((sum, point) => sum + point[axis], 0) / points.length || 0);
    this.camera.follow(frame, [x, 0, z]);
  },

  annotate(overlay, frame) {
    [shared.assets?.joints, retargetSource()?.joints].forEach((joints, figure) => {
      if (joints && frame.figures.length === 2) {
        const points = jointPoints(frame, figure), selected = retargeted.selected[figure];
        overlay.dots(retargeted.unmapped[figure].map(joint => points[joint]), "#ff5a4f", 6);
        if (selected !== undefined) {
          markJoint(overlay, points[selected], joints[selected].name);
        }
      }
    });
  },
};
