#include "anatomy.h"

#include "handles.h"

#include <cctype>

namespace {

// The height of a grown human's highest joint, in metres.
constexpr float HUMAN_SIZE = 1.6F;

// Down a limb, names vary more than order does.
Role role_of(const std::string &name, Role parent) {
    if (mentions(name, {"twist", "roll", "ik_", "_ik", "pole", "target", "prop", "weapon", "_end", "nub"})) {
        return Role::other;
    }
    switch (parent) {
    case Role::head:
        return Role::other;
    case Role::clavicle:
        return Role::upper_arm;
    case Role::upper_arm:
        return Role::forearm;
    case Role::forearm:
        return Role::hand;
    case Role::hand:
    case Role::finger:
        return Role::finger;
    case Role::thigh:
        return Role::shin;
    case Role::shin:
        return Role::foot;
    case Role::foot:
        return Role::toe;
    case Role::toe:
        return Role::other;
    default:
        break;
    }
    const std::pair<Role, bool> guesses[] = {{Role::root, mentions(name, {"root", "reference", "armature"})},
                                             {Role::clavicle, mentions(name, {"clav", "collar", "shoulder"})},
                                             {Role::upper_arm, mentions(name, {"arm"})},
                                             {Role::thigh, mentions(name, {"thigh", "leg"})},
                                             {Role::head, mentions(name, {"head"})},
                                             {Role::neck, mentions(name, {"neck"})},
                                             {Role::pelvis, mentions(name, {"pelvis", "hip"})},
                                             {Role::spine, mentions(name, {"spine", "chest", "torso"})}};
    for (const auto &[role, fits] : guesses) {
        if (fits) {
            return role;
        }
    }
    return Role::other;
}

} // namespace

bool mentions(std::string text, std::initializer_list<const char *> words) {
    for (char &letter : text) {
        letter = char(std::tolower(static_cast<unsigned char>(letter)));
    }
    return std::any_of(words.begin(), words.end(),
                       [&](const char *word) { return text.find(word) != std::string::npos; });
}

ls_mat4 placement(const ls_rig *rig) {
    auto info = defaults(ls_rig_info_init);
    check(ls_rig_get_info(rig, &info));
    return info.placement;
}

std::vector<ls_mat4> world_transforms(ls_pose *pose, const ls_mat4 &host) {
    const ls_mat4 to_world = host * placement(ls_pose_rig(pose));
    std::vector<ls_mat4> transforms(ls_rig_joint_count(ls_pose_rig(pose)));
    check(ls_pose_model_transforms(pose, transforms.data(), transforms.size()));
    for (ls_mat4 &transform : transforms) {
        transform = to_world * transform;
    }
    return transforms;
}

Anatomy::Anatomy(const ls_rig *rig) {
    const auto pose = own(ls_pose_destroy, ls_pose_create, rig, nullptr);
    Vec3 toes_point{};
    for (const ls_mat4 &rest : world_transforms(pose.get())) {
        const char *name = nullptr;
        uint32_t parent = LS_NO_JOINT;
        check(ls_rig_joint_name(rig, uint32_t(joints.size()), &name));
        check(ls_rig_joint_parent(rig, uint32_t(joints.size()), &parent));
        joints.push_back(
            {name, parent, role_of(name, parent == LS_NO_JOINT ? Role::other : joints[parent].role), rest});
        bounds.add(position(rest));
        if (joints.back().role == Role::toe) {
            toes_point = toes_point + (position(rest) - at(parent));
        }
    }
    scale = bounds.longest_side() > 0 ? bounds.longest_side() / HUMAN_SIZE : 1;
    forward = normalized({toes_point.x, 0, toes_point.z}, forward);
    left = cross(UP, forward);
    is_humanoid = rightmost(Role::hand) != LS_NO_JOINT && rightmost(Role::foot) != LS_NO_JOINT;
    if (is_humanoid) {
        // Outstretched arms and the marker of a head's top would mislead; legs are half of anyone.
        const uint32_t foot = rightmost(Role::foot);
        const uint32_t shin = joints[foot].parent;
        const float leg = length(at(foot) - at(shin)) + length(at(shin) - at(joints[shin].parent));
        scale = std::clamp(leg / 0.84F, 0.85F * scale, 1.1F * scale);
    }
}

uint32_t Anatomy::rightmost(Role role) const {
    uint32_t best = LS_NO_JOINT;
    for (uint32_t joint = 0; joint < joints.size(); ++joint) {
        if (joints[joint].role == role && (best == LS_NO_JOINT || dot(at(joint) - at(best), left) < 0)) {
            best = joint;
        }
    }
    return best;
}
