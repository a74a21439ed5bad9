// The header stands alone as strict C++17, links as C, and keeps the declarations that hosts rely on.

#include <lissom.h>

#include <type_traits>

template <typename Type, Type *> constexpr bool has_type = true;

static_assert(has_type<const char *(), ls_last_error_message>);
static_assert(has_type<ls_status(const char *, const ls_load_options *, ls_rig **), ls_rig_load>);
static_assert(has_type<void(ls_rig *), ls_rig_release>);
static_assert(has_type<uint32_t(const ls_rig *), ls_rig_joint_count>);
static_assert(has_type<ls_status(const ls_rig *, const char *, const ls_clip **), ls_rig_find_clip>);
static_assert(
    has_type<ls_status(const ls_rig *, const ls_clip *, const ls_playhead_options *, ls_playhead **),
             ls_playhead_create>);
static_assert(has_type<ls_status(ls_playhead *, double), ls_playhead_advance>);
static_assert(has_type<void(ls_playhead *), ls_playhead_destroy>);
static_assert(has_type<ls_status(const ls_rig *, const ls_pose_options *, ls_pose **), ls_pose_create>);
static_assert(
    has_type<ls_status(ls_pose *, const ls_playhead *, const ls_playhead *, float), ls_pose_set_blend>);
static_assert(has_type<ls_status(ls_pose *, ls_mat4 *, size_t), ls_pose_skinning_matrices>);
static_assert(has_type<void(ls_pose *), ls_pose_destroy>);
static_assert(has_type<ls_status(const ls_rig *, const ls_constraints_options *, ls_constraints **),
                       ls_constraints_create>);
static_assert(has_type<ls_status(ls_constraints *, ls_pose *, double), ls_constraints_solve>);
static_assert(has_type<void(ls_constraints *), ls_constraints_destroy>);

static_assert(std::is_same_v<std::underlying_type_t<ls_status>, int32_t> && LS_OK == 0);
static_assert(sizeof(ls_mat4) == 16 * sizeof(float) && alignof(ls_mat4) == alignof(float));

int main() {
    ls_pose *pose = nullptr;
    return ls_pose_create(nullptr, nullptr, &pose) == LS_ERROR_NULL_ARGUMENT ? 0 : 1;
}
