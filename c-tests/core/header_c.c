// The header stands alone as strict C99, and may be included twice.

#include <lissom.h>

#include <lissom.h> // NOLINT(readability-duplicate-include)

int main(void) {
    ls_pose *pose = NULL;
    return sizeof(ls_status) == 4 && ls_pose_create(NULL, NULL, &pose) == LS_ERROR_NULL_ARGUMENT ? 0 : 1;
}
