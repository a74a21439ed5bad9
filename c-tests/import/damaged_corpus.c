// Damaged copies of real files of every format. The full run takes the argument 10000.

#include "damage.h"
#include "harness.h"

static const char *const FILES[] = {
    "usd/human/rig.usdc",
    "usd/human/character.usda",
    "usd/pab/walk.usdc",
    "usd/maya/HIK_Export.usda",
    "usd/pixar/gl_blendshapes.usda",
    "usd/tinyusdz/blendshape.usdc",
    "usd/tinyusdz/skintest.usdc",
    "usd/usdwg/RiggedSimple.usdz",
    "gltf/blender/03_skinned_cylinder.gltf",
    "gltf/khronos/Fox.glb",
    "gltf/khronos/interpolation_test.gltf",
    "gltf/khronos/rigged_simple.gltf",
    "gltf/mesh2motion/fox-animations.glb",
    "fbx/cmu/91_48.fbx",
    "fbx/pab/run.fbx",
    "fbx/pab/skeleton.fbx",
    "fbx/ufbx/blender_279_sausage_6100_ascii.fbx",
    "fbx/ufbx/maya_game_sausage_7500_binary_combined.fbx",
};

int main(int argc, char **argv) {
    const char *paths[COUNT(FILES)];
    for (size_t i = 0; i < COUNT(FILES); ++i) {
        paths[i] = corpus_path(FILES[i]);
    }
    load_damaged_copies(paths, COUNT(paths), 72, argc, argv);
    return 0;
}
