// Plays the spring bones of VRM files in three-vrm at 60 Hz, and prints where the ends of their chains are.
//
//   node vrm_springs.mjs FOLDER_WITH_NODE_MODULES VRM_FOLDER [EVERY] > ../fixtures/vrm_springs.txt

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const FEATURES = ["sphere", "plane", "inside"].map((it) => `features/springbone-${it}-collider.gltf`);
const OWN = "springs.gltf";

const [modules, folder, every = 13] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(resolve(modules, "node_modules", path)));
const { Vector3 } = await load("three/build/three.module.js");
const { GLTFLoader } = await load("three/examples/jsm/loaders/GLTFLoader.js");
const { VRMSpringBoneLoaderPlugin } = await load("@pixiv/three-vrm-springbone/lib/three-vrm-springbone.module.js");

// Without its meshes, a file needs no buffers and no images.
function nodesOf(bytes) {
    const isBinary = bytes.toString("latin1", 0, 4) === "glTF";
    const json = JSON.parse(isBinary ? bytes.subarray(20, 20 + bytes.readUInt32LE(12)) : bytes);
    for (const node of json.nodes) {
        delete node.mesh;
        delete node.skin;
    }
    return JSON.stringify({ ...json, animations: [] });
}

for (const file of ["Godette_vrm_v4.vrm", ...FEATURES, OWN]) {
    const loader = new GLTFLoader().register((parser) => new VRMSpringBoneLoaderPlugin(parser));
    const path = file === OWN ? new URL(`../fixtures/${OWN}`, import.meta.url) : resolve(folder, file);
    const { scene, userData } = await loader.parseAsync(nodesOf(readFileSync(path)), "");
    const springs = userData.vrmSpringBoneManager;
    const ends = [...springs.joints].map((it) => it.child).filter((it) => it?.children.length === 0);
    // A VRM 0.x avatar faces the other way.
    const facing = file.endsWith(".vrm") ? Math.PI : 0;
    console.log(file);
    for (let frame = 0; frame < 360; ++frame) {
        const time = Math.max(0, frame / 60 - 2);
        const wave = (speed) => 1 - Math.cos(speed * time);
        const heading = (Math.PI / 6) * wave(4);
        scene.position.set(0.15 * wave(5), 0.03 * wave(11), 0.2 * wave(3));
        scene.rotation.y = facing + heading;
        scene.updateMatrixWorld(true);
        if (frame === 0) {
            springs.reset();
        }
        springs.update(1 / 60);
        for (const end of frame >= 120 && frame % every === 0 ? ends : []) {
            const point = end.getWorldPosition(new Vector3()).sub(scene.position).applyAxisAngle(new Vector3(0, 1, 0), -heading);
            console.log(` ${frame} ${point.toArray().map((it) => it.toFixed(5)).join(" ")} ${end.userData.name}`);
        }
    }
}
