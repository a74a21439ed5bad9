// A real human and a real fox walk over stairs, slopes and a moving platform.

#include "walk.h"

// The speed at which the clip's feet stand still.
static double speed_of(const figure *body, const ls_setup *setup) {
    ls_contact_track *track = NULL;
    ls_vec3 velocity;
    CHECK_OK(ls_contact_track_detect(body->rig, ls_playhead_clip(body->playhead), setup, &track));
    CHECK_OK(ls_contact_track_velocity(track, &velocity));
    ls_contact_track_release(track);
    return velocity.z;
}

static void check_every_terrain(walker *self, const char *legs) {
    // A little too fast, as a game's speed never quite fits its clip: left alone, a foot would slide 3 cm.
    self->speed = 1.05 * speed_of(&self->body, apply_setup(&self->body, legs));
    for (int ground = 0; ground < TERRAIN_COUNT; ++ground) {
        const double drop = check_walk(self, (terrain)ground);
        CHECK(ground == PLATFORM || drop > 0.02 * self->size);
    }
    // Rays at a third of the rate, and late.
    self->frames_a_ray = 3;
    check_walk(self, SLOPE_UP);
    check_walk(self, PLATFORM);
    destroy_figure(&self->body);
}

static void a_human_walks(void) {
    walker human = {load_human("walk"), 0, 1, 2, {"DEF_foot_L", "DEF_foot_R"}, 1, NULL};
    check_every_terrain(&human, "leg left DEF_foot_L\nleg right DEF_foot_R");
}

static void a_fox_walks(void) {
    walker fox = {load_figure(corpus_path("gltf/mesh2motion/fox-animations.glb"), "Walk"),          0, 0.6, 4,
                  {"Front_Leg_Ankle_L", "Front_Leg_Ankle_R", "Back_Leg_Foot_L", "Back_Leg_Foot_R"}, 1, NULL};
    // A hind leg has three bones. This fox is as large as a horse, and its clip is loose with its paws.
    check_every_terrain(
        &fox, "leg fore_l Front_Leg_Ankle_L\nleg fore_r Front_Leg_Ankle_R\n"
              "leg hind_l Back_Leg_Foot_L from Back_Leg_Upper_L\n"
              "leg hind_r Back_Leg_Foot_R from Back_Leg_Upper_R\n"
              "footing max-drop 1 max-drift 0.35 plant-speed 1.2 plant-height 0.06 release-height 0.09");
}

int main(void) {
    RUN(a_human_walks);
    RUN(a_fox_walks);
    return 0;
}
