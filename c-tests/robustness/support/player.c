#include "player.h"

static const char GRAPH[] = "parameter speed float\n"
                            "parameter wave trigger\n"
                            "parameter steps int\n"
                            "parameter armed bool\n"
                            "mask upper_body\n"
                            "  subtree spine feather 2\n"
                            "clip walk travel 0 0 1.3\n"
                            "  event footstep 0.5\n"
                            "clip run travel 0 0 3.5\n"
                            "layer body\n"
                            "  state idle clip idle\n"
                            "  state move blend1d speed\n"
                            "    point walk 1.3\n"
                            "    point run 3.5\n"
                            "  state dash clip run once\n"
                            "  transition idle -> move fade 0.3 when speed > 0.1\n"
                            "  transition move -> idle inertialize 0.3 when speed <= 0.1\n"
                            "  transition any -> dash inertialize 0.2 when armed and steps > 1\n"
                            "  transition dash -> move fade 0.2 when finished\n"
                            "layer gesture mask upper_body\n"
                            "  state none empty\n"
                            "  state wave clip wave once\n"
                            "  transition none -> wave fade 0.2 when wave\n"
                            "  transition wave -> none fade 0.2 when phase >= 0.8\n";

static const char SETUP[] = "limit upper_arm_l cone 0 -1 0 170 speed 200\n"
                            "tag wave 0 end position hand_l at 0.3 1.2 0.3\n"
                            "tag wave 0 end aim head at 1 1.6 2\n";

player_assets load_player_assets(const char *path) {
    player_assets assets = {0};
    ls_setup *body = NULL;
    CHECK_OK(ls_rig_load(path, NULL, &assets.rig));
    CHECK_OK(ls_setup_load(assets.rig, NULL, source_path("assets/mannequin.setup"), &body));
    CHECK_OK(ls_setup_parse(assets.rig, body, SETUP, &assets.setup));
    ls_setup_release(body);
    CHECK_OK(ls_setup_find_tag_track(assets.setup, "wave", &assets.tags));
    ls_graph_options options;
    ls_graph_options_init(&options, sizeof options);
    options.tag_tracks = &assets.tags;
    options.tag_track_count = 1;
    CHECK_OK(ls_graph_parse(assets.rig, GRAPH, &options, &assets.graph));
    CHECK_OK(
        ls_contact_track_detect(assets.rig, clip_named(assets.rig, "walk"), assets.setup, &assets.contacts));
    return assets;
}

void release_player_assets(player_assets *assets) {
    ls_contact_track_release(assets->contacts);
    ls_graph_release(assets->graph);
    ls_setup_release(assets->setup);
    ls_rig_release(assets->rig);
}

player create_player(const player_assets *assets, const ls_constraints_options *options) {
    player self = {.assets = assets,
                   .body = {.rig = ls_rig_retain(assets->rig), .pose = rest_pose(assets->rig)}};
    CHECK_OK(ls_playhead_create(assets->rig, clip_named(assets->rig, "walk"), NULL, &self.body.playhead));
    CHECK_OK(ls_constraints_create(assets->rig, options, &self.body.stack));
    CHECK_OK(ls_constraints_set_setup(self.body.stack, assets->setup));
    ls_animator_options keeping;
    ls_animator_options_init(&keeping, sizeof keeping);
    keeping.keeps_poses = 1;
    CHECK_OK(ls_animator_create(assets->graph, &keeping, &self.animator));
    return self;
}

void destroy_player(player *self) {
    ls_animator_destroy(self->animator);
    destroy_figure(&self->body);
}

void save_player(const player *self, saved_state *out) {
    CHECK_OK(
        ls_animator_save_state(self->animator, self->body.stack, out->bytes, sizeof out->bytes, &out->size));
}

int are_states_equal(const saved_state *a, const saved_state *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

ls_ground_hit level_hit(ls_vec3 position) {
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    hit.position = position;
    hit.normal = vec3(0, 1, 0);
    return hit;
}
