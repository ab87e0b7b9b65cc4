/* Bringing images to the back end's own memory and taking results back. */
#ifndef PXI_CORE_STAGE_H
#define PXI_CORE_STAGE_H

#include "core/call.h"

PXI_BEGIN_C

/* Whether the call's back end works on memory of this kind where it lies. */
bool pxi_is_local(const pxi_call *call, pxk_memory memory);

/* The workspace that pxi_place_image() needs. */
size_t pxi_placed_size(const pxk_image *image);

/* An image of the same shape at `memory` on the back end, with rows and planes 16-byte aligned. */
pxk_image pxi_place_image(const pxi_call *call, const pxk_image *image, void *memory);

/* Copies between checked images of equal shapes in any memory. When the CPU is the back end the
 * copies are complete on return; otherwise they are in the stream's order. */
pxk_status pxi_copy_images(pxi_call *call, const pxk_image *from, size_t count,
                           const pxk_image *to);

/* The same for images that are all in host or pinned memory, at once and whatever the back end. */
void pxi_copy_on_host(pxk_context *context, const pxk_image *from, size_t count,
                      const pxk_image *to);

/* Works on items first…first+count-1 of a batch; inputs[0] and outputs[0] are item `first`. */
typedef pxk_status (*pxi_slice_function)(pxi_call *call, const pxk_image *inputs,
                                         const pxk_image *outputs, size_t first, size_t count,
                                         void *job);

/* Runs `function` over a batch of checked images, in slices of at most PXI_MAX_SLICE whose copies
 * take at most half the room, unless one item alone needs more. What the function allocates is
 * released after each slice. It must write every byte of the outputs, which may be NULL. */
enum { PXI_MAX_SLICE = 16384 };
pxk_status pxi_run_staged(pxi_call *call, const pxk_image *inputs, const pxk_image *outputs,
                          size_t count, pxi_slice_function function, void *job);

PXI_END_C

#endif
