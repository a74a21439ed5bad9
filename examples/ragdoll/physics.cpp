#include "physics.h"

#include <array>

namespace {

constexpr int SUBSTEPS = 4;
constexpr int FLOOR = 1;
constexpr int BODY = 2;
// In newton metres for each kilogram of the body that a motor turns.
constexpr float TORQUE = 6;

btVector3 convert(ls_vec3 v) {
    return {v.x, v.y, v.z};
}

btQuaternion convert(ls_quat q) {
    return {q.x, q.y, q.z, q.w};
}

btTransform convert(ls_quat rotation, ls_vec3 position) {
    return btTransform(convert(rotation), convert(position));
}

// Bullet's twist limit is symmetric, so the child's axes are turned to the middle of the range.
btQuaternion centring(const ls_ragdoll_body &body) {
    return {{1, 0, 0}, -(body.twist_min + body.twist_max) / 2};
}

// Cylinders and cones, which the hero lacks, would become capsules.
std::unique_ptr<btCollisionShape> convert(const ls_shape_desc &shape) {
    if (shape.kind == LS_SHAPE_BOX || shape.kind == LS_SHAPE_TAPERED_BOX) {
        auto hull = std::make_unique<btConvexHullShape>();
        hull->setMargin(0.005F);
        const btVector3 top(shape.top_size[0], shape.size.y, shape.top_size[1]);
        for (int corner = 0; corner < 8; ++corner) {
            const btVector3 side(corner & 1 ? 0.5F : -0.5F, corner & 2 ? 0.5F : -0.5F,
                                 corner & 4 ? 0.5F : -0.5F);
            hull->addPoint(side *
                           (shape.kind == LS_SHAPE_TAPERED_BOX && side.y() > 0 ? top : convert(shape.size)));
        }
        return hull;
    }
    const std::array centres{btVector3(0, -shape.length / 2, 0), btVector3(0, shape.length / 2, 0)};
    const std::array radii{shape.radius,
                           shape.kind == LS_SHAPE_TAPERED_CAPSULE ? shape.top_radius : shape.radius};
    return std::make_unique<btMultiSphereShape>(centres.data(), radii.data(), 2);
}

} // namespace

Physics::Physics(const ls_setup *setup, const std::vector<ls_body_state> &states) {
    world.setGravity({0, -9.81F, 0});
    world.getSolverInfo().m_numIterations = 40;
    floor.setFriction(1);
    world.addRigidBody(&floor, FLOOR, BODY);
    for (uint32_t index = 0; index < states.size(); ++index) {
        Part &part = parts.emplace_back();
        ls_ragdoll_body &body = part.description = defaults(ls_ragdoll_body_init);
        check(ls_setup_ragdoll_body(setup, index, &body));
        part.body = std::make_unique<btRigidBody>(
            body.mass, nullptr, add_shapes(setup, index, body.shape_count), convert(body.inertia));
        part.body->setCenterOfMassTransform(convert(states[index].rotation, states[index].position));
        part.body->setLinearVelocity(convert(states[index].linear_velocity));
        part.body->setAngularVelocity(convert(states[index].angular_velocity));
        part.body->setDamping(0.05F, 0.9F);
        part.body->setFriction(0.9F);
        part.body->setActivationState(DISABLE_DEACTIVATION);
        world.addRigidBody(part.body.get(), BODY, FLOOR);
        if (body.parent != LS_NO_JOINT) {
            add_joint(part, states[index]);
        }
    }
}

Physics::~Physics() {
    while (world.getNumConstraints() > 0) {
        world.removeConstraint(world.getConstraint(0));
    }
    for (const Part &part : parts) {
        world.removeRigidBody(part.body.get());
    }
    world.removeRigidBody(&floor);
}

btCollisionShape *Physics::add_shapes(const ls_setup *setup, uint32_t body, uint32_t count) {
    auto compound = std::make_unique<btCompoundShape>();
    for (uint32_t index = 0; index < count; ++index) {
        auto shape = defaults(ls_shape_desc_init);
        check(ls_setup_ragdoll_shape(setup, body, index, &shape));
        compound->addChildShape(convert(shape.rotation, shape.position),
                                shapes.emplace_back(convert(shape)).get());
    }
    return shapes.emplace_back(std::move(compound)).get();
}

void Physics::add_joint(Part &part, const ls_body_state &state) {
    const ls_ragdoll_body &body = part.description;
    btRigidBody &parent = *parts[body.parent].body;
    const btTransform in_parent = convert(state.parent_pivot_rotation, state.parent_pivot);
    const btTransform in_body = convert(body.pivot_rotation, body.pivot);
    if (body.swing[0] == 0 && body.swing[1] == 0) {
        // Bullet's hinge turns about Z.
        const btTransform z_along_x(btQuaternion({0, 1, 0}, SIMD_HALF_PI));
        part.hinge = std::make_unique<btHingeConstraint>(parent, *part.body, in_parent * z_along_x,
                                                         in_body * z_along_x, true);
        part.hinge->setLimit(body.twist_min, body.twist_max);
        world.addConstraint(part.hinge.get());
    } else {
        part.ball = std::make_unique<btConeTwistConstraint>(parent, *part.body, in_parent,
                                                            in_body * btTransform(centring(body)));
        part.ball->setLimit(body.swing[1], body.swing[0], (body.twist_max - body.twist_min) / 2);
        world.addConstraint(part.ball.get());
    }
}

void Physics::push(uint32_t joint, ls_vec3 velocity) {
    for (const Part &part : parts) {
        if (part.description.joint == joint) {
            part.body->setLinearVelocity(part.body->getLinearVelocity() + convert(velocity));
        }
    }
}

void Physics::step(const std::vector<ls_body_state> &targets, float strength, float seconds) {
    for (size_t index = 0; index < parts.size(); ++index) {
        const Part &part = parts[index];
        const btQuaternion target = convert(targets[index].joint_rotation);
        const float impulse = strength * TORQUE * part.description.mass * seconds / SUBSTEPS;
        if (part.hinge) {
            part.hinge->enableAngularMotor(strength > 0, 0, impulse);
            part.hinge->setMotorTarget(btNormalizeAngle(2 * btAtan2(target.x(), target.w())), seconds);
        } else if (part.ball) {
            part.ball->enableMotor(strength > 0);
            part.ball->setMaxMotorImpulse(impulse);
            part.ball->setMotorTargetInConstraintSpace(target * centring(part.description));
        }
    }
    for (int substep = 0; substep < SUBSTEPS; ++substep) {
        world.stepSimulation(seconds / SUBSTEPS, 0);
    }
}

std::vector<ls_body_pose> Physics::poses() const {
    std::vector<ls_body_pose> poses;
    for (const Part &part : parts) {
        const btVector3 &at = part.body->getCenterOfMassPosition();
        const btQuaternion turn = part.body->getOrientation();
        poses.push_back({{at.x(), at.y(), at.z()}, {turn.x(), turn.y(), turn.z(), turn.w()}, 1});
    }
    return poses;
}
