"""Writes small USD scenes that compose one character in many ways, to compare with Pixar's reader.

usd_scenes.py FOLDER
"""

import os
import sys
from pathlib import Path

from pxr import Sdf, UsdUtils

API = 'prepend apiSchemas = ["SkelBindingAPI"]'
JOINTS = 'uniform token[] joints = ["Hip", "Hip/Knee", "Hip/Knee/Foot"]'


def matrix(x: float, y: float, z: float) -> str:
    return f"((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), ({x}, {y}, {z}, 1))"


def layer(body: str, metadata: str = "") -> str:
    return f"#usda 1.0\n(\n{metadata}\n)\n{body}\n"


def animation(name: str, lift: float, first: float = 0) -> str:
    return f"""def SkelAnimation "{name}" {{
    {JOINTS}
    uniform token[] blendShapes = ["Bulge", "Dent"]
    float[] blendShapeWeights.timeSamples = {{ {first}: [-0.2, 1], {first + 24}: [1.3, 0] }}
    float3[] translations.timeSamples = {{
        {first}: [(0, 2, 0), (0, -1, 0), (0, -1, 0)],
        {first + 24}: [(1, {lift}, 0), (0, -1, 0), (0, -1, 1)] }}
    quatf[] rotations.timeSamples = {{
        {first}: [(1, 0, 0, 0), (0.8, 0.6, 0, 0), (1, 0, 0, 0)],
        {first + 7}: [(0.6, 0, 0.8, 0), (1, 0, 0, 0), (-0.8, 0, 0, 0.6)],
        {first + 24}: [(0, 0, 1, 0), (0.6, 0, 0, 0.8), (1, 0, 0, 0)] }}
    half3[] scales = [(1, 2, 1), (-1, 1, 1), (1, 1, 1)]
}}
"""


def mesh(name: str, binding: str) -> str:
    return f"""def Mesh "{name}" ({API}) {{
    point3f[] points = [(0, 2, 0), (1, 2, 0), (1, 1, 0), (0, 1, 0), (0.5, 0, 0.2)]
    int[] faceVertexCounts = [4, 3]
    int[] faceVertexIndices = [0, 1, 2, 3, 3, 2, 4]
    texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1)] (interpolation = "faceVarying")
    int[] primvars:st:indices = [0, 1, 2, 0, 1, 2, 0]
    {binding}
}}"""


SMOOTH = f"""matrix4d primvars:skel:geomBindTransform = {matrix(0.1, 0, 0.3)}
    int[] primvars:skel:jointIndices = [0, 1, 0, 1, 1, 0, 1, 2, 2, 0] (
        elementSize = 2; interpolation = "vertex")
    float[] primvars:skel:jointWeights = [1, 0, 0.7, 0.3, 0.5, 0.5, 0.9, 0.1, 1, 0] (
        elementSize = 2; interpolation = "vertex")
    uniform token[] skel:blendShapes = ["Dent", "Bulge"]
    rel skel:blendShapeTargets = [</Hero/Shapes/Dent>, </Hero/Shapes/Bulge>]"""
RIGID = f"""matrix4d primvars:skel:geomBindTransform = {matrix(0.1, 0, 0.3)}
    uniform token[] skel:joints = ["Hip/Knee/Foot", "Hip"]
    int[] primvars:skel:jointIndices = [0] (interpolation = "constant")
    float[] primvars:skel:jointWeights = [1] (interpolation = "constant")"""
HERO = f"""def SkelRoot "Hero" ({API}) {{
    rel skel:skeleton = </Hero/Bones>
    rel skel:animationSource = </Hero/Walk>
    def Skeleton "Bones" {{
        {JOINTS}
        uniform matrix4d[] bindTransforms = [{matrix(0, 2, 0)}, {matrix(0, 1, 0)}, {matrix(0, 0, 0)}]
        uniform matrix4d[] restTransforms = [{matrix(0, 2, 0)}, {matrix(0, -1, 0)}, {matrix(0, -1, 0)}]
    }}
    def Scope "Shapes" {{
        def BlendShape "Bulge" {{
            uniform vector3f[] offsets = [(0, 0, 1), (0.5, 0, 0)]
            uniform int[] pointIndices = [2, 4]
            uniform vector3f[] inbetweens:half = [(0, 1, 0), (0, 0, 0)] (weight = 0.4)
        }}
        def BlendShape "Dent" {{
            uniform vector3f[] offsets = [(0, 0, -1), (0, 0, 0), (0, 0.2, 0), (0, 0, 0), (1, 0, 0)]
        }}
    }}
    {animation("Walk", 3)}
    {mesh("Leg", SMOOTH)}
    {mesh("Boot", RIGID)}
}}
"""
MOVED = """double3 xformOp:translate = (1, 2, 3)
    float3 xformOp:translate:pivot = (0, 1, 0)
    float3 xformOp:rotateZXY = (10, 20, 30)
    quatf xformOp:orient = (0.6, 0, 0.8, 0)
    half3 xformOp:scale = (2, 1, -1)
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:translate:pivot", "xformOp:rotateZXY",
        "xformOp:orient", "xformOp:scale", "!invert!xformOp:translate:pivot"]"""
PACES = """variantSet "pace" = {
    "fast" (references = @parts/hero.usda@ (scale = 0.5)) {}
    "slow" (references = @parts/hero.usdc@ (offset = 3; scale = 2)) {}
}"""
CLIPS = """clips = { dictionary default = {
    asset[] assetPaths = [@parts/run.usda@, @parts/late.usda@]
    double2[] active = [(0, 0), (24, 1)]
    double2[] times = [(0, 0), (24, 24), (24, 1001), (36, 1025)]
    string primPath = "/Run"
} }"""


def prim(metadata: str, body: str = "", name: str = "A") -> str:
    return f'def "{name}" ({metadata}) {{\n{body}\n}}\n'


def playing(metadata: str, body: str = "") -> str:
    move = f'def SkelAnimation "Move" ({metadata}) {{\n{body}\n}}'
    return prim("references = @parts/hero.usda@", f"rel skel:animationSource = </A/Move>\n{move}")


HERO_AT = "references = @parts/hero.usda@"
INSTANCE = f"instanceable = true\n{HERO_AT}"
SCENES = {
    "parts/hero": layer(HERO, 'defaultPrim = "Hero"'),
    "parts/run": layer(animation("Run", 5), 'defaultPrim = "Run"'),
    "parts/late": layer(animation("Run", 7, 1001), 'defaultPrim = "Run"\ntimeCodesPerSecond = 60'),
    "parts/frames": layer(animation("Run", 4), 'defaultPrim = "Run"\nframesPerSecond = 30'),
    "parts/link": layer(prim("payload = @./hero.usdc@ (offset = 5; scale = 3)"), 'defaultPrim = "A"'),
    "parts/shifted": layer(
        "", "subLayers = [@hero.usda@ (offset = -4; scale = 0.5)]\ntimeCodesPerSecond = 48"
    ),
    "parts/paces": layer(prim('variantSets = "pace"', PACES.replace("parts/", "")), 'defaultPrim = "A"'),
    "reference": layer(prim(HERO_AT, MOVED), 'upAxis = "Z"\nmetersPerUnit = 0.0254'),
    "internal": layer(
        HERO.replace("def SkelRoot", "class SkelRoot") + prim("references = </Hero> (scale = 2)")
    ),
    "sub_root": layer(prim("references = @parts/hero.usda@</Hero/Bones>")),
    "payload": layer(prim("payload = @parts/hero.usdc@ (offset = 100)"), "timeCodesPerSecond = 30"),
    "chained_offsets": layer(prim("references = @parts/link.usda@ (offset = 2; scale = 0.25)")),
    "sublayers": layer(
        "", "subLayers = [@parts/shifted.usda@ (offset = 9; scale = 3)]\nframesPerSecond = 25"
    ),
    "sublayer_over": layer(
        'over "Hero" { over "Walk" { float3[] translations = [(5, 0, 0), (0, -2, 0), (0, -1, 0)]\n}\n}',
        "subLayers = [@parts/hero.usda@]",
    ),
    "variant": layer(prim('variantSets = "pace"\nvariants = { string pace = "slow" }', PACES)),
    "variant_from_above": layer(prim('references = @parts/paces.usda@\nvariants = { string pace = "fast" }')),
    "variant_of_binding": layer(
        prim(
            f'{HERO_AT}\nvariantSets = "move"\nvariants = {{ string move = "run" }}',
            'variantSet "move" = { "walk" {}\n"run" { rel skel:animationSource = </A/Run>\n'
            + animation("Run", 9, 10)
            + "}\n}",
        )
    ),
    "inherits": layer(f'class "C" ({HERO_AT} (scale = 2)) {{}}\n' + prim("inherits = </C>")),
    "specializes": layer(f'class "C" ({HERO_AT} (offset = 2)) {{}}\n' + prim("specializes = </C>", MOVED)),
    "instances": layer(
        prim(INSTANCE, MOVED) + prim(INSTANCE, name="B") + prim(f"{INSTANCE} (scale = 2)", "", "C")
    ),
    "instance_bound_outside": layer(
        prim(f"{INSTANCE}\n{API}", "rel skel:animationSource = </Run>") + animation("Run", 6)
    ),
    "instances_nested": layer(
        f'class Xform "Pair" {{\n{prim(INSTANCE, MOVED)}{prim(INSTANCE, name="B")}}}\n'
        + prim("instanceable = true\nreferences = </Pair> (offset = 4)", MOVED, "Crowd")
    ),
    "clip_at_other_rate": layer(playing("references = @parts/late.usda@")),
    "clip_in_frames": layer(playing("payload = @parts/frames.usda@ (offset = 3)")),
    "clip_reordered": layer(
        playing("references = @parts/run.usda@", 'uniform token[] joints = ["Hip/Knee", "Tail", "Hip"]')
    ),
    "clip_unbound": layer(prim(HERO_AT, "rel skel:animationSource = None")),
    "clip_inactive": layer(prim(HERO_AT, 'over "Walk" (active = false) {}')),
    "value_clips": layer(playing(CLIPS, f"{JOINTS}\nhalf3[] scales = [(1, 1, 1), (1, 1, 1), (1, 1, 1)]")),
    "deleted_reference": layer(
        'over "A" (delete references = @parts/hero.usda@\nprepend references = @parts/link.usda@) {}',
        "subLayers = [@reference.usda@]",
    ),
    "binds_differ": layer(
        prim(HERO_AT, f'over "Boot" {{ matrix4d primvars:skel:geomBindTransform = {matrix(4, 0, 0)}\n}}')
    ),
    # Under a mirror, Pixar's dual quaternions and Lissom's part the turn from the stretch differently.
    "dual_quaternions": layer(
        prim(
            HERO_AT,
            'uniform token primvars:skel:skinningMethod = "dualQuaternion"\n'
            'over "Walk" {\nhalf3[] scales = [(1, 2, 1), (1, 1, 1), (1, 1, 1)]\n}',
        )
    ),
    "relocated": layer(prim(HERO_AT), "relocates = { </A/Bones>: </A/Rig> }"),
    "expression": layer(
        prim('references = @`"parts/${WHO}.usda"`@'), 'expressionVariables = { string WHO = "hero" }'
    ),
    "into_package": layer(prim("references = @packed.usdz@</A> (offset = 1)")),
}


def main() -> None:
    folder = Path(sys.argv[1])
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for name, text in SCENES.items():
        Path(f"{name}.usda").write_text(text)
        Sdf.Layer.FindOrOpen(f"{name}.usda").Export(f"{name}.usdc")
    UsdUtils.CreateNewUsdzPackage("chained_offsets.usda", "packed.usdz")


if __name__ == "__main__":
    main()
