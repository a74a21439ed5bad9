// Speed matching and orientation warping on a real humanoid.

#include "hero.h"

int main(void) {
    const body humanoid = load_humanoid();
    check_gaits(humanoid);
    release_body(humanoid);
    return 0;
}
