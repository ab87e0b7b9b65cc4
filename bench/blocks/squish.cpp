/* libsquish's cluster fit, with equal channel weights, for C. */
#include <squish.h>

extern "C" void squish_cluster_fit(const unsigned char *rgba, unsigned char *block) {
    squish::Compress(rgba, block, squish::kDxt1 | squish::kColourClusterFit);
}
