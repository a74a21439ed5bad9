// Compares `lissom sample` with three.js: the joints and skinned vertices of every clip of glTF files.
//
//   node gltf.mjs FOLDER_WITH_NODE_MODULES LISSOM FILE...

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";

// As a share of the size of the rig with its meshes.
const TOLERANCE = 2e-4;
const PHASES = [0, 0.137, 0.5, 0.731, 0.993];

const [modules, lissom, ...files] = process.argv.slice(2);
const three = (path) => import(pathToFileURL(resolve(modules, "node_modules/three", path)));
const THREE = await three("build/three.module.js");
const { GLTFLoader } = await three("examples/jsm/loaders/GLTFLoader.js");

function load(file) {
    // Buffers come from the disk, and materials are left out.
    const offline = (parser) => {
        parser.loadBuffer = async (index) => {
            const { uri } = parser.json.buffers[index];
            if (uri === undefined) return parser.extensions.KHR_binary_glTF.body;
            const bytes = uri.startsWith("data:")
                ? Buffer.from(uri.split(",")[1], "base64")
                : readFileSync(resolve(dirname(file), decodeURIComponent(uri)));
            return new Uint8Array(bytes).buffer;
        };
        return { name: "offline", loadMaterial: async () => new THREE.MeshBasicMaterial() };
    };
    return new GLTFLoader().register(offline).parseAsync(new Uint8Array(readFileSync(file)).buffer, "");
}

function run(...words) {
    const options = { maxBuffer: 1 << 30, stdio: ["ignore", "pipe", "ignore"] };
    return JSON.parse(execFileSync(lissom, [...words, "--json"], options));
}

// Each joint's node, and each mesh's object.
async function counterparts(gltf, reply) {
    const nodes = await gltf.parser.getDependencies("node");
    const names = new Map(nodes.map((node, index) => [node, gltf.parser.json.nodes[index].name || `node_${index}`]));
    const path = (node) => (names.has(node) ? `${path(node.parent)}/${names.get(node)}` : "");
    const meshes = new Map();
    for (const [node, name] of names) {
        if (node.isMesh) meshes.set(name, node);
        const primitives = node.children.filter((child) => child.isMesh && !names.has(child));
        primitives.forEach((child, index) => meshes.set(primitives.length > 1 ? `${name}_${index}` : name, child));
    }
    return {
        joints: reply.joints.map((joint) => nodes.find((node) => path(node).endsWith(`/${joint}`))),
        meshes: reply.meshes.map((mesh) => meshes.get(mesh.name)),
    };
}

function frameError({ joints, meshes }, frame, placement) {
    const [box, point] = [new THREE.Box3(), () => new THREE.Vector3()];
    const pairs = [];
    meshes.forEach((mesh, index) =>
        frame.vertices[index].forEach((vertex, at) => {
            const wanted = mesh.getVertexPosition(at, point()).applyMatrix4(mesh.matrixWorld);
            pairs.push([wanted, point().fromArray(vertex).applyMatrix4(placement)]);
        }),
    );
    pairs.forEach(([wanted]) => box.expandByPoint(wanted));
    joints.forEach((node) => box.expandByPoint(node.getWorldPosition(point())));
    const size = box.getSize(point()).length() || 1;
    joints.forEach((node, joint) => {
        const ours = placement.clone().multiply(new THREE.Matrix4().fromArray(frame.model[joint]));
        const reach = (0.02 * size) / (node.matrixWorld.getMaxScaleOnAxis() || 1);
        for (const axis of [0, 1, 2]) {
            const near = point().setComponent(axis, reach);
            pairs.push([near.clone().applyMatrix4(node.matrixWorld), near.applyMatrix4(ours)]);
        }
    });
    return pairs.reduce((worst, [wanted, ours]) => Math.max(worst, wanted.distanceTo(ours)), 0) / size;
}

async function clipError(file, gltf, clip, name) {
    const start = clip ? Math.min(...clip.tracks.map((track) => track.times[0])) : 0;
    const times = PHASES.map((phase) => phase * (clip ? clip.duration - start : 0));
    const reply = run("sample", file, "--meshes", "--time", times.join(), ...(clip ? ["--clip", name] : []));
    const objects = await counterparts(gltf, reply);
    const mixer = new THREE.AnimationMixer(gltf.scene);
    if (clip) mixer.clipAction(clip).play();
    const errors = times.map((time, index) => {
        mixer.setTime(start + time);
        gltf.scene.updateMatrixWorld(true);
        return frameError(objects, reply.frames[index], new THREE.Matrix4().fromArray(reply.placement));
    });
    mixer.stopAllAction();
    return Math.max(...errors, Math.abs(reply.duration - (clip ? clip.duration - start : 0)));
}

let [passed, failed, worst] = [0, 0, 0];
for (const file of files) {
    const gltf = await load(file);
    const { clips } = run("info", file);
    for (const [index, clip] of gltf.animations.length ? gltf.animations.entries() : [[0, null]]) {
        const error = await clipError(file, gltf, clip, clips[index]?.name);
        if (error <= TOLERANCE) {
            [passed, worst] = [passed + 1, Math.max(worst, error)];
        } else {
            failed += 1;
            console.log(`${file} ${clip?.name}: off by ${error.toExponential(1)}`);
        }
    }
}
console.log(`${passed} clips passed, within ${worst.toExponential(1)}; ${failed} failed`);
process.exit(failed || !passed ? 1 : 0);
