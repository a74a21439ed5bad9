// Damaged copies of the project's own files.

#include "damage.h"
#include "harness.h"

int main(int argc, char **argv) {
    const char *paths[] = {
        source_path("tests/fixtures/arm.usda"),       source_path("tests/fixtures/arm.usdc"),
        source_path("tests/fixtures/nested.usdz"),    source_path("tests/fixtures/arm.gltf"),
        source_path("tests/fixtures/arm.glb"),        source_path("tests/fixtures/arm.fbx"),
        source_path("tests/fixtures/arm_binary.fbx"),
    };
    load_damaged_copies(paths, COUNT(paths), 210, argc, argv);
    return 0;
}
