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
        const double drop = check_walk(self, (terrain)ground).drop;
        CHECK(ground >= PLATFORM || drop > 0.02 * self->size);
    }
    self->looks_ahead = 1;
    CHECK_NEAR(walk(self, STAIRS_UP).toe_depth, 0, 0.01);
    CHECK_NEAR(walk(self, STAIRS_DOWN).toe_depth, 0, 0.01);
    // A pop is as long at any rate: one of 2 cm would be 19 m/s here.
    self->rate = 960;
    CHECK(walk(self, STAIRS_UP).ankle_speed < 18);
    self->rate = 60;
    // Rays at a third of the rate, and late.
    self->frames_a_ray = 3;
    check_walk(self, SLOPE_UP);
    check_walk(self, PLATFORM);
    destroy_figure(&self->body);
}

static void a_human_walks(void) {
    walker human = biped(load_human("walk"), "DEF_foot_L", "DEF_foot_R");
    check_every_terrain(&human, "leg left DEF_foot_L\nleg right DEF_foot_R");
}

#define FOX_LEGS                                                                                             \
    "leg fore_l Front_Leg_Ankle_L\nleg fore_r Front_Leg_Ankle_R\nleg hind_l Back_Leg_Foot_L from "           \
    "Back_Leg_Upper_L\n"                                                                                     \
    "leg hind_r Back_Leg_Foot_R from Back_Leg_Upper_R\n"

static void each_paw_comes_down_once_in_each_gait_with_the_default_footing(void) {
    figure fox = load_figure(corpus_path("gltf/mesh2motion/fox-animations.glb"), NULL);
    const ls_setup *setup = apply_setup(&fox, FOX_LEGS);
    const char *const gaits[] = {"Sneak", "Walk", "Run"};
    for (size_t i = 0; i < COUNT(gaits); ++i) {
        ls_contact_track *track = NULL;
        CHECK_OK(ls_contact_track_detect(fox.rig, clip_named(fox.rig, gaits[i]), setup, &track));
        CHECK_EQUAL(ls_contact_track_count(track), 4);
        for (uint32_t leg = 0; leg < 4; ++leg) {
            ls_contact_span span;
            ls_contact_span_init(&span, sizeof span);
            CHECK_OK(ls_contact_track_span(track, leg, &span));
            CHECK_EQUAL(span.leg, leg);
        }
        ls_contact_track_release(track);
    }
    destroy_figure(&fox);
}

static void a_fox_walks(void) {
    walker fox = biped(load_figure(corpus_path("gltf/mesh2motion/fox-animations.glb"), "Walk"),
                       "Front_Leg_Ankle_L", "Front_Leg_Ankle_R");
    fox.ankles[fox.leg_count++] = "Back_Leg_Foot_L";
    fox.ankles[fox.leg_count++] = "Back_Leg_Foot_R";
    fox.size = 0.6;
    // A hind leg has three bones. This fox is as large as a horse, and its clip is loose with its paws.
    check_every_terrain(
        &fox,
        FOX_LEGS "footing max-drop 1 max-drift 0.35 plant-speed 1.2 plant-height 0.06 release-height 0.09");
}

int main(void) {
    RUN(a_human_walks);
    RUN(a_fox_walks);
    RUN(each_paw_comes_down_once_in_each_gait_with_the_default_footing);
    return 0;
}
