// Compares `lissom sample` with three.js: the joints of BVH files, on frames and between them.
//
//   node bvh.mjs FOLDER_WITH_NODE_MODULES LISSOM FILE...

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

// As a share of the size of the skeleton.
const TOLERANCE = 2e-4;
const PHASES = [0, 0.137, 0.5, 0.731, 0.993];

const [modules, lissom, ...files] = process.argv.slice(2);
const three = (path) => import(pathToFileURL(resolve(modules, "node_modules/three", path)));
const { AnimationMixer, Box3, Matrix4, Vector3 } = await three("build/three.module.js");
const { BVHLoader } = await three("examples/jsm/loaders/BVHLoader.js");

for (const file of files) {
    const { skeleton, clip } = new BVHLoader().parse(readFileSync(file, "utf8"));
    const [root] = skeleton.bones;
    const times = PHASES.map((phase) => phase * clip.duration);
    const options = { maxBuffer: 1 << 30, stdio: ["ignore", "pipe", "ignore"] };
    const ours = JSON.parse(execFileSync(lissom, ["sample", file, "--json", "--time", times.join()], options));
    const mixer = new AnimationMixer(root);
    mixer.clipAction(clip).play();
    let worst = Math.abs(ours.duration / clip.duration - 1);
    times.forEach((time, frame) => {
        mixer.setTime(time);
        root.updateMatrixWorld(true);
        const positions = skeleton.bones.map((bone) => bone.getWorldPosition(new Vector3()));
        const size = new Box3().setFromPoints(positions).getSize(new Vector3()).length();
        ours.joints.forEach((path, joint) => {
            const theirs = skeleton.getBoneByName(path.split("/").pop()).matrixWorld;
            const model = new Matrix4().fromArray(ours.frames[frame].model[joint]);
            for (const axis of [0, 1, 2]) {
                const near = (matrix) => new Vector3().setComponent(axis, 0.02 * size).applyMatrix4(matrix);
                worst = Math.max(worst, near(theirs).distanceTo(near(model)) / size);
            }
        });
    });
    console.log(`${worst <= TOLERANCE ? "ok" : "FAILED"} ${worst.toExponential(1)} ${file}`);
    process.exitCode ||= Number(!(worst <= TOLERANCE));
}
