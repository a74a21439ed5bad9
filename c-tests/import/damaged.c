// Damaged copies of the project's own files.

#include "damage.h"
#include "harness.h"

int main(int argc, char **argv) {
    const char *paths[] = {
        source_path("tests/fixtures/arm.usda"),       source_path("tests/fixtures/arm.usdc"),
        source_path("tests/fixtures/nested.usdz"),    source_path("tests/fixtures/arm.gltf"),
        source_path("tests/fixtures/arm.glb"),        source_path("tests/fixtures/arm.fbx"),
        source_path("tests/fixtures/arm_binary.fbx"), source_path("tests/fixtures/arm.bvh"),
        source_path("tests/fixtures/arm_draco.glb"),  source_path("tests/fixtures/arm_meshopt.glb"),
        source_path("tests/fixtures/arm_edits.usdc"),
    };
    load_damaged_copies(paths, COUNT(paths), 330, argc, argv);
    return 0;
}
