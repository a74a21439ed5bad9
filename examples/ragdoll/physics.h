// A setup's ragdoll on a floor, in Bullet. Its bodies do not collide with each other.

#pragma once

#include "../support/handles.h"

#include <btBulletDynamicsCommon.h>

class Physics {
public:
    // Builds the bodies and joints where the states have them, and with their velocities.
    Physics(const ls_setup *setup, const std::vector<ls_body_state> &states);
    Physics(const Physics &) = delete;
    Physics &operator=(const Physics &) = delete;
    ~Physics();

    // Changes the velocity of the body that moves a joint.
    void push(uint32_t joint, ls_vec3 velocity);
    // The joints' motors turn towards the targets, with a strength from 0 to 1.
    void step(const std::vector<ls_body_state> &targets, float strength, float seconds);
    std::vector<ls_body_pose> poses() const;

private:
    struct Part {
        ls_ragdoll_body description;
        std::unique_ptr<btRigidBody> body;
        std::unique_ptr<btHingeConstraint> hinge;
        std::unique_ptr<btConeTwistConstraint> ball;
    };

    btCollisionShape *add_shapes(const ls_setup *setup, uint32_t body, uint32_t count);
    void add_joint(Part &part, const ls_body_state &state);

    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
    btStaticPlaneShape plane{{0, 1, 0}, 0};
    btRigidBody floor{0, nullptr, &plane};
    std::vector<std::unique_ptr<btCollisionShape>> shapes;
    std::vector<Part> parts;
};
