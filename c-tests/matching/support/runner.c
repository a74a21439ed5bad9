#include "runner.h"

ls_rig *cook_mannequin(void) {
    ls_cook_result *result = NULL;
    ls_rig *rig = NULL;
    CHECK_OK(ls_cook(source_path("assets/matching.cook"), NULL, NULL, &result));
    CHECK_CONTAINS(ls_cook_result_table(result), "Database locomotion: 174 frames");
    CHECK_OK(ls_rig_load_memory("matching.lsr", ls_cook_result_package(result),
                                ls_cook_result_package_size(result), NULL, &rig));
    ls_cook_result_destroy(result);
    return rig;
}

ls_constraints *create_legs(const ls_rig *rig) {
    ls_setup *legs = NULL;
    ls_constraints *stack = NULL;
    CHECK_OK(ls_rig_setup(rig, NULL, &legs));
    CHECK_OK(ls_constraints_create(rig, NULL, &stack));
    CHECK_OK(ls_constraints_set_setup(stack, legs));
    ls_setup_release(legs);
    return stack;
}

ls_movement stick(double x, double z) {
    ls_movement movement;
    ls_movement_init(&movement, sizeof movement);
    movement.velocity = vec3(x, 0, z);
    return movement;
}

ls_movement random_stick(uint32_t seed, uint32_t frame) {
    const uint32_t choice = (seed * 977U + (frame + seed) / 42U + 1U) * 2654435761U;
    const double speed = (double)(choice >> 30U) * 1.2;
    const double angle = (double)((choice >> 20U) & 255U) * PI / 128;
    return stick(speed * sin(angle), speed * cos(angle));
}

void hold(actor runner, ls_movement movement, double seconds, int rate) {
    CHECK_OK(ls_animator_set_movement(runner.animator, &movement));
    for (long frame = 0; frame < lround(seconds * rate); frame++) {
        tick(runner, 1.0 / rate);
    }
}

ls_match_info match_info(actor runner) {
    ls_match_info match;
    ls_match_info_init(&match, sizeof match);
    CHECK_OK(ls_animator_get_match_info(runner.animator, &match));
    return match;
}

ls_vec3 whereabouts(actor runner) {
    return info(runner).location.translation;
}

double heading_degrees(actor runner) {
    const ls_quat rotation = info(runner).location.rotation;
    return remainder(2 * atan2(rotation.y, rotation.w), 2 * PI) * 180 / PI;
}

ls_match playing(actor runner) {
    const ls_match_info now = match_info(runner);
    const float query[FEATURES] = {0};
    ls_match match;
    CHECK_OK(ls_database_explain(now.database, query, FEATURES, now.frame, &match));
    return match;
}
