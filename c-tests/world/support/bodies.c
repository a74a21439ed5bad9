#include "bodies.h"

ls_setup *parse_setup(const ls_rig *rig, const ls_setup *base, const char *text) {
    ls_setup *setup = NULL;
    CHECK_OK(ls_setup_parse(rig, base, text, &setup));
    return setup;
}

static const ls_setup *attach_setup(figure *self, ls_setup *setup) {
    const ls_setup *borrowed = setup;
    CHECK_OK(ls_constraints_set_setup(self->stack, setup));
    ls_setup_release(setup);
    return borrowed;
}

const ls_setup *apply_setup(figure *self, const char *text) {
    return attach_setup(self, parse_setup(self->rig, NULL, text));
}

figure mannequin_with_setup(const char *clip, const char *more, const ls_setup **setup) {
    figure self = load_figure(mannequin_path(), clip);
    ls_setup *base = NULL;
    CHECK_OK(ls_setup_load(self.rig, NULL, source_path("assets/mannequin.setup"), &base));
    const ls_setup *attached = attach_setup(&self, parse_setup(self.rig, base, more));
    if (setup) {
        *setup = attached;
    }
    ls_setup_release(base);
    return self;
}

figure load_human(const char *clip) {
    return load_figure(corpus_path("usd/human/character.usda"), clip);
}

figure single_joint(void) {
    const char *const path = "joint";
    const ls_transform rest = transform(vec3(0, 0, 0), no_turn());
    return make_figure(build_rig(&path, &rest, 1));
}

ls_goal_desc socket_goal(const ls_setup *setup, const char *socket) {
    ls_socket_desc desc;
    ls_socket_desc_init(&desc, sizeof desc);
    CHECK_OK(ls_setup_find_socket(setup, socket, &desc));
    ls_goal_desc goal = position_goal(desc.joint, vec3(0, 0, 0));
    goal.offset = desc.position;
    return goal;
}

ls_socket_report socket_report(const figure *self, const char *socket) {
    ls_socket_report report;
    ls_socket_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_socket_report(self->stack, self->pose, socket, &report));
    return report;
}

ls_vec3 origin_of(ls_mat4 matrix) {
    return transform_point(matrix, vec3(0, 0, 0));
}

void place_figure(figure *self, ls_mat4 world) {
    CHECK_OK(ls_constraints_set_world(self->stack, &world));
}
