/* Fills files whose layout is settled: the headers, and the blocks of every level. */
#ifndef PXI_TEXTURE_FILL_H
#define PXI_TEXTURE_FILL_H

#include "texture/request.h"

/* Texture t is made of request->images checked images, from images[t × request->images] on. A file
 * whose `size` is above its `capacity` is passed over. */
pxk_status pxi_fill_textures(pxi_call *call, const pxi_texture_request *request,
                             const pxk_image *images, const pxk_texture_info *infos, size_t count,
                             const pxk_buffer *files);

#endif
