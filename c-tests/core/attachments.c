// Props on an arm whose elbow is turned a quarter about Z and scaled by 2, so that the hand is at (1, 3, 0).

#include "harness.h"

static const double EXACT = 1e-5;

static ls_pose *pose;

static ls_attachments *with_room_for(uint32_t capacity) {
    ls_attachments_options options;
    ls_attachments_options_init(&options, sizeof options);
    options.capacity = capacity;
    ls_attachments *props = NULL;
    CHECK_OK(ls_attachments_create(ls_pose_rig(pose), &options, &props));
    return props;
}

// Half a unit along X from its anchor.
static ls_attachment_desc describe(uint32_t anchor) {
    ls_attachment_desc desc;
    ls_attachment_desc_init(&desc, sizeof desc);
    desc.anchor = anchor;
    desc.joint = ARM_HAND;
    desc.offset.translation.x = 0.5F;
    return desc;
}

// With the character at (0, 0, 10).
static ls_mat4 in_world(const ls_attachments *props, ls_attachment_id prop) {
    const ls_mat4 character = translation(0, 0, 10);
    ls_mat4 world;
    CHECK_OK(ls_attachments_world_transform(props, prop, pose, &character, &world));
    return world;
}

static ls_mat4 turned(double scale, double y) {
    return from_columns(vec3(0, scale, 0), vec3(-scale, 0, 0), vec3(0, 0, scale), vec3(1, y, 10));
}

static void props_follow_a_joint_a_prop_or_the_world(void) {
    ls_attachments *props = with_room_for(2);
    ls_attachment_id sword = 0;
    ls_attachment_id gem = 0;
    ls_attachment_desc desc = describe(LS_ANCHOR_JOINT);
    CHECK_OK(ls_attachments_add(props, &desc, &sword));
    ls_attachment_desc on_sword = describe(LS_ANCHOR_ATTACHMENT);
    on_sword.parent = sword;
    CHECK_OK(ls_attachments_add(props, &on_sword, &gem));
    CHECK_MAT4(in_world(props, sword), turned(2, 4), EXACT);
    CHECK_MAT4(in_world(props, gem), turned(2, 5), EXACT);

    desc.inherit_scale = 0;
    CHECK_OK(ls_attachments_set(props, sword, &desc));
    CHECK_MAT4(in_world(props, gem), turned(1, 4), EXACT);
    desc = describe(LS_ANCHOR_WORLD);
    CHECK_OK(ls_attachments_set(props, sword, &desc));
    CHECK_MAT4(in_world(props, gem), translation(1, 0, 0), EXACT);

    CHECK_FAILS(ls_attachments_set(props, sword, &on_sword), LS_ERROR_INVALID_ARGUMENT, "anchor");
    CHECK_FAILS(ls_attachments_remove(props, sword), LS_ERROR_INVALID_ARGUMENT, "other attachments");
    CHECK_MAT4(in_world(props, gem), translation(1, 0, 0), EXACT);
    ls_attachments_destroy(props);
}

static void a_removed_prop_frees_its_room_and_its_id_goes_stale(void) {
    ls_attachments *props = with_room_for(1);
    const ls_attachment_desc desc = describe(LS_ANCHOR_JOINT);
    ls_attachment_id first = 0;
    ls_attachment_id second = 0;
    CHECK_OK(ls_attachments_add(props, &desc, &first));
    CHECK_FAILS(ls_attachments_add(props, &desc, &second), LS_ERROR_CAPACITY_EXCEEDED, "capacity");
    CHECK_OK(ls_attachments_remove(props, first));
    CHECK_OK(ls_attachments_add(props, &desc, &second));
    CHECK_FAILS(ls_attachments_remove(props, first), LS_ERROR_STALE_HANDLE, "attachment");
    CHECK_MAT4(in_world(props, second), turned(2, 4), EXACT);
    ls_attachments_destroy(props);
}

static void bad_arguments_leave_a_prop_where_it_was(void) {
    ls_attachments *props = with_room_for(1);
    ls_attachment_desc desc = describe(LS_ANCHOR_JOINT);
    ls_attachment_id prop = 0;
    CHECK_OK(ls_attachments_add(props, &desc, &prop));
    desc.joint = ARM_JOINT_COUNT;
    CHECK_FAILS(ls_attachments_set(props, prop, &desc), LS_ERROR_BAD_INDEX, "joint 3");
    desc = describe(99);
    CHECK_FAILS(ls_attachments_set(props, prop, &desc), LS_ERROR_INVALID_ARGUMENT, "anchor");
    desc = describe(LS_ANCHOR_WORLD);
    desc.offset.scale.y = NAN;
    CHECK_FAILS(ls_attachments_set(props, prop, &desc), LS_ERROR_NOT_FINITE, "finite");

    const char *const path = "Other";
    const ls_transform rest = transform(vec3(0, 0, 0), no_turn());
    ls_rig *other = build_rig(&path, &rest, 1);
    ls_pose *other_pose = rest_pose(other);
    ls_mat4 world;
    CHECK_FAILS(ls_attachments_world_transform(props, prop, other_pose, NULL, &world), LS_ERROR_WRONG_RIG,
                "rig");
    CHECK_MAT4(in_world(props, prop), turned(2, 4), EXACT);
    ls_pose_destroy(other_pose);
    ls_rig_release(other);
    ls_attachments_destroy(props);
}

int main(void) {
    ls_rig *rig = build_arm();
    pose = rest_pose(rig);
    const ls_transform elbow = {vec3(1, 0, 0), turn(0, 0, 1, 90), vec3(2, 2, 2)};
    CHECK_OK(ls_pose_set_local_transform(pose, ARM_ELBOW, &elbow));
    RUN(props_follow_a_joint_a_prop_or_the_world);
    RUN(a_removed_prop_frees_its_room_and_its_id_goes_stale);
    RUN(bad_arguments_leave_a_prop_where_it_was);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
    return 0;
}
