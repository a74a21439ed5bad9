#include "figure.h"

Figure::Figure(const ls_rig *rig) : bones(rig), skin(own(ls_skin_destroy, ls_skin_create, rig, nullptr)) {
    for (uint32_t index = 0; index < ls_rig_mesh_count(rig); ++index) {
        const ls_mesh *mesh = nullptr;
        check(ls_rig_mesh(rig, index, &mesh));
        check(ls_mesh_get_info(mesh, &meshes.emplace_back(defaults(ls_mesh_info_init))));
    }
}

void Figure::draw(Scene &scene, ls_pose *pose, const ls_mat4 &host, Colour colour,
                  const std::vector<float> &weights) const {
    const size_t triangles_before = scene.triangles.size();
    const ls_mat4 to_world = host * placement(ls_pose_rig(pose));
    check(ls_skin_update(skin.get(), pose, weights.data(), weights.size()));
    for (uint32_t index = 0; index < meshes.size(); ++index) {
        // An engine would hand ls_skin_matrices to its vertex shader instead.
        std::vector<Vec3> positions(meshes[index].vertex_count);
        std::vector<Vec3> normals(positions.size());
        check(ls_skin_vertices(skin.get(), index, LS_SKIN_CURRENT, positions.data(), normals.data(),
                               positions.size()));
        for (size_t vertex = 0; vertex < positions.size(); ++vertex) {
            positions[vertex] = transform_point(to_world, positions[vertex]);
            normals[vertex] = transform_normal(to_world, normals[vertex]);
        }
        const auto at = [&](uint32_t vertex) { return Vertex{positions[vertex], normals[vertex]}; };
        for (size_t triangle = 0; triangle < meshes[index].triangle_count; ++triangle) {
            const uint32_t *corners = meshes[index].triangles + 3 * triangle;
            scene.triangles.push_back({{at(corners[0]), at(corners[1]), at(corners[2])}, colour});
        }
    }
    if (scene.triangles.size() == triangles_before) {
        bones.draw(scene, pose, host, colour);
    }
}
