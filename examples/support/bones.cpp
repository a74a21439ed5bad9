#include "bones.h"

namespace {

// The ball of a joint is darker than the limbs that it joins.
constexpr float BALL = 0.72F;
constexpr float EYE = 0.25F;

} // namespace

Bones::Bones(const ls_rig *rig) : body(rig) {
    for (uint32_t joint = 0; joint < body.joints.size(); ++joint) {
        const uint32_t parent = body.joints[joint].parent;
        if (body.is_humanoid) {
            add_human_joint(joint);
        } else {
            add(on(joint, 0.03F), on(joint, 0.03F), {}, BALL);
        }
        if (parent != LS_NO_JOINT) {
            body.is_humanoid ? add_human_bone(parent, joint) : add_bone(parent, joint);
        }
    }
}

void Bones::draw(Scene &scene, ls_pose *pose, const ls_mat4 &host, Colour colour) const {
    const std::vector<ls_mat4> joints = world_transforms(pose, host);
    for (const auto &[start, end, wide, shade] : parts) {
        scene.capsule(transform_point(joints[start.joint], start.offset), start.radius,
                      transform_point(joints[end.joint], end.offset), end.radius, colour * shade,
                      transform_vector(joints[start.joint], wide));
    }
}

Bones::End Bones::on(uint32_t joint, float radius, Vec3 offset) const {
    return {joint, untransform_vector(body.joints[joint].rest, offset * body.scale), radius * body.scale};
}

void Bones::add(End start, End end, Vec3 wide, float shade) {
    parts.push_back({start, end, untransform_vector(body.joints[start.joint].rest, wide), shade});
}

void Bones::add_bone(uint32_t joint, uint32_t child) {
    const float radius =
        std::clamp(0.15F * length(body.at(child) - body.at(joint)) / body.scale, 0.01F, 0.06F);
    add(on(joint, radius), on(child, std::min(radius, 0.02F)));
}

void Bones::add_human_bone(uint32_t joint, uint32_t child) {
    const Role child_role = body.joints[child].role;
    const Vec3 bone = (body.at(child) - body.at(joint)) * (1 / body.scale);
    // A limb stops short of its joints, to show their balls.
    const auto limb = [&](float start_radius, float end_radius) {
        add(on(joint, start_radius, normalized(bone) * start_radius),
            on(joint, end_radius, bone - normalized(bone) * (1.2F * end_radius)));
    };
    switch (child_role) {
    case Role::spine:
        if (body.joints[joint].role == Role::pelvis || body.joints[joint].role == Role::spine) {
            add(on(joint, 0.08F), on(child, 0.08F), body.left * 0.3F, BALL);
        }
        break;
    case Role::neck:
        if (body.joints[joint].role != Role::neck) {
            // The ribs hang from the base of the neck, however many joints the spine has.
            add(on(joint, 0.092F, bone - UP * 0.27F + body.forward * 0.008F),
                on(joint, 0.112F, bone - UP * 0.115F + body.forward * 0.008F), body.left * 0.42F);
        }
        add(on(child, 0.042F), on(child, 0.04F, UP * 0.09F), {}, BALL);
        break;
    case Role::upper_arm:
        add(on(joint, 0.05F, bone - UP * 0.015F - body.left * dot(bone, body.left) * 0.6F),
            on(child, 0.042F));
        break;
    case Role::forearm:
        return limb(0.049F, 0.036F);
    case Role::hand:
        return limb(0.04F, 0.026F);
    case Role::finger:
        return add(on(joint, body.joints[joint].role == Role::hand ? 0.022F : 0.011F), on(child, 0.011F));
    case Role::shin:
        return limb(0.076F, 0.05F);
    case Role::foot:
        return limb(0.054F, 0.033F);
    case Role::toe:
        add(on(joint, 0.038F, UP * (bone.y + 0.014F) - body.forward * 0.02F), on(child, 0.026F),
            body.left * 0.35F);
        return add(on(joint, 0.033F, UP * -0.015F), on(child, 0.022F, body.forward * -0.02F));
    default:
        break;
    }
}

void Bones::add_human_joint(uint32_t joint) {
    const Anatomy::Joint &own = body.joints[joint];
    const auto ball = [&](float radius, Vec3 offset = {}, float shade = BALL) {
        add(on(joint, radius, offset), on(joint, radius, offset), {}, shade);
    };
    const Vec3 bone = own.parent == LS_NO_JOINT ? UP : body.at(joint) - body.at(own.parent);
    switch (own.role) {
    case Role::head:
        add(on(joint, 0.06F, UP * 0.03F + body.forward * 0.032F),
            on(joint, 0.088F, UP * 0.1F + body.forward * 0.005F));
        for (const float side : {-0.032F, 0.032F}) {
            ball(0.011F, UP * 0.092F + body.forward * 0.082F + body.left * side, EYE);
        }
        break;
    case Role::upper_arm:
        return ball(0.05F);
    case Role::forearm:
        return ball(0.034F);
    case Role::hand:
        if (body.rightmost(Role::finger) == LS_NO_JOINT) {
            const Vec3 along = normalized(bone);
            add(on(joint, 0.02F, along * 0.04F), on(joint, 0.017F, along * 0.145F), body.forward * 1.1F);
            add(on(joint, 0.016F, along * 0.035F + body.forward * 0.015F),
                on(joint, 0.012F, along * 0.075F + body.forward * 0.06F));
        }
        return ball(0.025F);
    case Role::thigh: {
        // Each hip brings its half of the pelvis.
        const Vec3 hip = bone * (1 / body.scale);
        const Vec3 middle = hip - body.left * dot(hip, body.left);
        add(on(own.parent, 0.102F, mix(middle, hip, 0.5F) + UP * 0.025F),
            on(own.parent, 0.102F, middle + UP * 0.025F));
        return ball(0.066F);
    }
    case Role::shin:
        return ball(0.047F);
    case Role::foot:
        return ball(0.034F);
    case Role::toe:
        return add(on(joint, 0.025F), on(joint, 0.021F, body.forward * 0.048F - UP * 0.004F),
                   body.left * 0.45F);
    default:
        break;
    }
}
