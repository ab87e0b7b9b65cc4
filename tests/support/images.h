/* Seeded random numbers, and images in any memory. Whatever fails here ends the program. */
#ifndef TESTS_SUPPORT_IMAGES_H
#define TESTS_SUPPORT_IMAGES_H

#include "core/image.h"

PXI_BEGIN_C

typedef struct rng {
    uint64_t state;
} rng;

uint32_t rng_next(rng *random);
int rng_between(rng *random, int low, int high); /* both included */
float rng_unit(rng *random);                     /* 0 ≤ x < 1 */

/* Exactly `bytes` of host, pinned or device memory, so that sanitizers see any overrun. */
void *memory_new(size_t bytes, pxk_memory memory);
void memory_free(void *data, pxk_memory memory);
void memory_copy(void *to, pxk_memory to_memory, const void *from, pxk_memory from_memory,
                 size_t bytes);

/* An image and the allocations under it. `view` has every pointer and pitch filled in. */
typedef struct owned_image {
    pxk_image view;
    void *allocations[3];
    size_t sizes[3];
} owned_image;

/* Memory for an image of `shape`'s layout, type and size, filled with 0xA5. With `random`, each
 * plane gets a random alignment and pitch, now and then negative; without, rows have no gap. */
owned_image image_new(const pxk_image *shape, pxk_memory memory, rng *random);
owned_image image_clone(const pxk_image *image, pxk_memory memory, rng *random);
void image_free(owned_image *image);

/* Whether two images in any memory hold the same bytes. */
bool image_equal(const pxk_image *a, const pxk_image *b);

/* Whether every byte before and between the rows is still 0xA5. */
bool image_gaps_untouched(const owned_image *image);

typedef enum content {
    CONTENT_SCENE, /* gradients, edges and grain, roughly like a photograph */
    CONTENT_NOISE,
    CONTENT_EXTREMES, /* only the lowest and highest values */
    CONTENT_FLAT,
    CONTENT_COUNT
} content;

/* Fills a host image over its type's range; 0 to 1 for floats, and 16 bits for I32. */
void image_fill(const pxk_image *image, content kind, rng *random);

PXI_END_C

#endif
