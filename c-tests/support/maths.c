#include "harness.h"

ls_vec3 vec3(double x, double y, double z) {
    const ls_vec3 vector = {(float)x, (float)y, (float)z};
    return vector;
}

double distance(ls_vec3 a, ls_vec3 b) {
    return hypot(hypot((double)a.x - b.x, (double)a.y - b.y), (double)a.z - b.z);
}

ls_quat turn(double x, double y, double z, double degrees) {
    const double half = degrees * PI / 360;
    const double sine = sin(half);
    const ls_quat rotation = {(float)(x * sine), (float)(y * sine), (float)(z * sine), (float)cos(half)};
    return rotation;
}

ls_quat no_turn(void) {
    return turn(0, 0, 1, 0);
}

ls_transform transform(ls_vec3 translation, ls_quat rotation) {
    const ls_transform result = {translation, rotation, {1, 1, 1}};
    return result;
}

ls_mat4 from_columns(ls_vec3 x, ls_vec3 y, ls_vec3 z, ls_vec3 translation) {
    const ls_vec3 t = translation;
    const ls_mat4 matrix = {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, t.x, t.y, t.z, 1}};
    return matrix;
}

ls_mat4 translation(double x, double y, double z) {
    return from_columns(vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1), vec3(x, y, z));
}

ls_vec3 transform_point(ls_mat4 matrix, ls_vec3 point) {
    const float *m = matrix.m;
    const double x = point.x;
    const double y = point.y;
    const double z = point.z;
    return vec3(m[0] * x + m[4] * y + m[8] * z + m[12], m[1] * x + m[5] * y + m[9] * z + m[13],
                m[2] * x + m[6] * y + m[10] * z + m[14]);
}
