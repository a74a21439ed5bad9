// A flat walk climbs stairs and comes down a ramp, with its feet placed from three rays each.

#include "support/actor.h"

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr int STEPS_A_FRAME = 3;
constexpr double STEP = 1.0 / (FRAMES_PER_SECOND * STEPS_A_FRAME);
constexpr float SPEED = 1.3F;
// Along Z: five stairs from 0, a landing, and a ramp.
constexpr int STAIRS = 5;
constexpr float TREAD = 0.35F;
constexpr float RISE = 0.14F;
constexpr float TOP = STAIRS * RISE;
constexpr float RAMP_START = 2.6F;
constexpr float RAMP_LENGTH = 2;

float ramp_height(float z) {
    return TOP * std::clamp(1 - (z - RAMP_START) / RAMP_LENGTH, 0.0F, 1.0F);
}

// An engine would ask its physics.
ls_ground_hit cast_ray(Vec3 from) {
    auto hit = defaults(ls_ground_hit_init);
    hit.position = {from.x, std::clamp(RISE * std::ceil(from.z / TREAD), 0.0F, ramp_height(from.z)), from.z};
    if (from.z > RAMP_START && from.z < RAMP_START + RAMP_LENGTH) {
        hit.normal = {0, RAMP_LENGTH, TOP};
    }
    return hit;
}

void draw_ground(Scene &scene) {
    constexpr Colour STONE{0.62F, 0.68F, 0.76F};
    for (int stair = 0; stair < STAIRS; ++stair) {
        const float start = TREAD * float(stair);
        scene.box(placed({0, RISE * (float(stair) + 0.5F), (start + RAMP_START) / 2}),
                  {1, RISE, RAMP_START - start}, STONE);
    }
    const Vec3 down{0, -TOP, RAMP_LENGTH};
    const Vec3 normal = normalized({0, RAMP_LENGTH, TOP});
    const Vec3 middle = Vec3{0, TOP, RAMP_START} + down * 0.5F - normal * 0.04F;
    scene.box(from_columns({1, 0, 0}, normal, normalized(down), middle), {1, 0.08F, length(down)}, STONE);
}

void place_feet(const Actor &actor) {
    for (uint32_t leg = 0; leg < 2; ++leg) {
        Vec3 heel;
        Vec3 ball;
        Vec3 ahead;
        check(
            ls_constraints_foot_probe_ahead(actor.stack.get(), actor.pose.get(), leg, &heel, &ball, &ahead));
        const ls_ground_hit at_heel = cast_ray(heel);
        const ls_ground_hit at_ball = cast_ray(ball);
        ls_ground_hit hit = at_heel.position.y > at_ball.position.y ? at_heel : at_ball;
        hit.ahead = cast_ray(ahead).position;
        hit.has_ahead = 1;
        check(ls_constraints_set_ground(actor.stack.get(), leg, &hit));
    }
}

std::vector<Image> shoot() {
    Actor actor("walk");
    check(ls_constraints_settle(actor.stack.get()));
    std::vector<Image> images;
    for (int tick = 0; tick < int(4.8 / STEP); ++tick) {
        // The body follows a smooth path, as a character controller's capsule does.
        const float z = SPEED * float(tick * STEP) - 1;
        const Vec3 root{0, std::clamp(RISE * (z / TREAD + 0.5F), 0.0F, ramp_height(z)), z};
        actor.animate(placed(root), STEP);
        place_feet(actor);
        check(ls_constraints_solve(actor.stack.get(), actor.pose.get(), STEP));
        if (tick % STEPS_A_FRAME != 0) {
            continue;
        }
        Scene scene;
        draw_ground(scene);
        actor.draw(scene);
        Camera camera;
        camera.target = {0, 0.85F + 0.6F * root.y, z};
        camera.eye = camera.target + Vec3{-5, 0.6F, 0.5F};
        Image &image = images.emplace_back(render(scene, camera));
        for (uint32_t leg = 0; leg < 2; ++leg) {
            constexpr std::array<const char *, 4> CONTACTS{"free", "planting", "planted", "releasing"};
            auto foot = defaults(ls_foot_report_init);
            check(ls_constraints_foot_report(actor.stack.get(), leg, &foot));
            caption(image, int(leg), std::string(leg == 0 ? "left: " : "right: ") + CONTACTS.at(foot.contact),
                    foot.contact == LS_CONTACT_PLANTED ? GREEN : INK);
        }
    }
    return images;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "stairs", FRAMES_PER_SECOND, shoot);
}
