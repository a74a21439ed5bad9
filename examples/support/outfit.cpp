#include "outfit.h"

namespace {

// Chains named STEM0_0 and so on, whose joints follow each other in the rig.
void draw_cloth(Scene &scene, const Actor &hero, const std::string &stem, int chains, int rows, bool is_loop,
                Colour colour) {
    const uint32_t first = hero.joint(stem + "0_0");
    const auto point = [&](int chain, int row) {
        chain = is_loop ? (chain + chains) % chains : std::clamp(chain, 0, chains - 1);
        return hero.position_of(first + chain * rows + std::clamp(row, 0, rows - 1));
    };
    const auto vertex = [&](int chain, int row) {
        const Vec3 down = point(chain, row + 1) - point(chain, row - 1);
        return Vertex{point(chain, row),
                      normalized(cross(down, point(chain + 1, row) - point(chain - 1, row)))};
    };
    for (int chain = 0; chain < chains - (is_loop ? 0 : 1); ++chain) {
        for (int row = 1; row < rows; ++row) {
            const Vertex corner = vertex(chain, row - 1);
            const Vertex opposite = vertex(chain + 1, row);
            scene.triangles.push_back({{corner, vertex(chain, row), opposite}, colour});
            scene.triangles.push_back({{corner, opposite, vertex(chain + 1, row - 1)}, colour});
        }
    }
}

} // namespace

void draw_outfit(Scene &scene, const Actor &hero) {
    const uint32_t hair = hero.joint("hair_0");
    constexpr std::array RADII{0.02F, 0.03F, 0.035F, 0.03F, 0.02F, 0.008F};
    for (uint32_t bone = 1; bone < RADII.size(); ++bone) {
        scene.capsule(hero.position_of(hair + bone - 1), RADII[bone - 1], hero.position_of(hair + bone),
                      RADII[bone], INK);
    }
    draw_cloth(scene, hero, "cape", 5, 7, false, RED);
    draw_cloth(scene, hero, "skirt", 12, 5, true, BLUE);
}
