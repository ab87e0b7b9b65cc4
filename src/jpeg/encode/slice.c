/* One slice: its descriptors, its workspace, and its steps on the back end. */
#include "core/cuda/device.h"
#include "core/stage.h"
#include "jpeg/encode/encoder.h"
#include "jpeg/encode/piece_math.h"
#include "math/quant_table.h"

/* What a slice's parts add up to; while it is laid out, those so far. */
typedef struct totals {
    size_t parts, segments, held_tiles, tiles, pieces;
    size_t blocks_above, held_blocks, coded_blocks, header_bytes, staged_bytes;
    uint8_t quantizers, quantizer_after[101]; /* by quality: 1 + its index, or 0 */
} totals;

/* What the host writes for the back end, in one block. */
typedef struct descriptors {
    uint32_t *pool_used;
    uint8_t (*scan_headers)[PXI_JPEG_SCAN_HEADER];
    pxi_jpeg_coding *standard;
    pxi_jpeg_quantizer *quantizers;
    pxi_jpeg_tuning *tunings;
    pxi_jpeg_part *parts;
    pxi_jpeg_scan_segment *segments;
    uint8_t *headers;
    size_t header_offset;
} descriptors;

pxi_jpeg_slice pxi_jpeg_whole(const pxi_jpeg_encoder *encoder, const uint32_t *images,
                              uint32_t count) {
    unsigned tables = encoder->recipe.optimize ? PXI_JPEG_COUNT | PXI_JPEG_BUILD : 0;
    return (pxi_jpeg_slice){.images = images,
                            .count = count,
                            .steps = tables | PXI_JPEG_CODE,
                            .end_row = PXK_JPEG_MAX_SIDE,
                            .end_scan = encoder->recipe.scan_count};
}

int pxi_jpeg_lookahead(const pxi_jpeg_recipe *recipe, pxi_jpeg_frame frame) {
    return recipe->progressive ? PXI_MIN(PXI_CEIL_DIV(0x7FFF, frame.mcus_across), frame.mcus_down)
                               : 0;
}

static uint32_t tile_units(const pxi_jpeg_encoder *encoder) {
    return encoder->recipe.progressive ? encoder->backend->progressive_tile
                                       : encoder->backend->baseline_tile;
}

/* The pixel rows of a part's held MCUs and of one MCU row around them. */
static pxk_image rows_to_read(const pxi_jpeg_encoder *encoder, const pxi_jpeg_part *part,
                              int *first_row) {
    const pxk_image *image = &encoder->images[part->image];
    int tall = 8 * encoder->recipe.sampling.v, across = part->frame.mcus_across;
    *first_row = 0;
    if (image->memory == PXK_MEMORY_CUDA_ARRAY)
        return *image;
    *first_row = PXI_MAX((int)part->first_held / across - 1, 0) * tall;
    return pxi_crop_rows(*image, *first_row,
                         ((int)part->end_held / across + 1) * tall - *first_row);
}

static bool makes_levels(const pxi_jpeg_encoder *encoder, unsigned steps) {
    return !encoder->levels || steps & PXI_JPEG_STORE;
}

static bool needs_staging(const pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice,
                          uint32_t image) {
    bool reads_pixels = encoder->raw ? slice->steps & PXI_JPEG_ANALYZE
                                     : !encoder->originals && makes_levels(encoder, slice->steps);
    return reads_pixels && !pxi_is_local(encoder->call, encoder->images[image].memory);
}

static uint32_t quantizer_for(const pxi_jpeg_encoder *encoder, uint32_t image, totals *sum) {
    int quality = encoder->tried_quality
                      ? encoder->tried_quality
                      : pxi_jpeg_quality_of(encoder->options, image, PXI_DEFAULT_QUALITY);
    if (!sum->quantizer_after[quality])
        sum->quantizer_after[quality] = ++sum->quantizers;
    return sum->quantizer_after[quality] - 1U;
}

static size_t write_header(const pxi_jpeg_encoder *encoder, const pxi_jpeg_part *part,
                           const pxi_jpeg_quantizer *quantizer, uint8_t *to) {
    const pxk_jpeg_metadata *metadata = pxi_jpeg_metadata_of(encoder->options, part->image);
    if (encoder->originals)
        return pxi_jpeg_recoded_header(&encoder->recipe, encoder->originals[part->image].file,
                                       metadata, to);
    return pxi_jpeg_frame_header(&encoder->recipe, part->frame, quantizer, metadata, to);
}

/* Describes an image's part, all but its pointers, and its segments unless `segments` is NULL. */
static pxi_jpeg_part add_part(const pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice,
                              uint32_t image, pxi_jpeg_scan_segment *segments, totals *sum) {
    const pxi_jpeg_recipe *recipe = &encoder->recipe;
    pxi_jpeg_sampling sampling = recipe->sampling;
    pxi_jpeg_frame frame = pxi_jpeg_make_frame(sampling, &encoder->images[image]);
    int end_row = PXI_MIN(slice->end_row, frame.mcus_down);
    int lookahead = slice->steps & PXI_JPEG_STORE ? 0 : pxi_jpeg_lookahead(recipe, frame);
    int end_seen = PXI_MIN(end_row + lookahead, frame.mcus_down);
    /* The row above a band has its first DC predictors. */
    pxi_jpeg_part part = {.frame = frame,
                          .first_held = PXI_MAX(slice->first_row - 1, 0) * frame.mcus_across,
                          .end_held = end_seen * frame.mcus_across,
                          .first_block = sum->held_blocks,
                          .quantizer = quantizer_for(encoder, image, sum),
                          .first_held_tile = sum->held_tiles,
                          .first_piece = sum->pieces,
                          .image = image};
    for (int index = slice->first_scan; index < slice->end_scan; index++) {
        pxi_jpeg_scan scan = recipe->scans[index];
        pxi_jpeg_scan_segment segment = {
            .part = sum->parts,
            .scan = index,
            .first_unit = pxi_jpeg_units(sampling, frame, scan, slice->first_row),
            .end_unit = pxi_jpeg_units(sampling, frame, scan, end_row),
            .end_seen = pxi_jpeg_units(sampling, frame, scan, scan.first ? end_seen : end_row),
            .scan_units = pxi_jpeg_units(sampling, frame, scan, frame.mcus_down),
            .first_tile = sum->tiles,
            .first_piece = sum->pieces};
        size_t tiles = PXI_CEIL_DIV(segment.end_seen - segment.first_unit, tile_units(encoder));
        if (segments)
            segments[sum->segments] = segment;
        sum->segments++;
        sum->tiles += tiles;
        sum->pieces += OPENING_PIECES + tiles +
                       restarts_between(recipe->restart, segment.first_unit, segment.end_unit);
    }
    part.end_piece = sum->pieces;
    part.header_size = write_header(encoder, &part, NULL, NULL);
    size_t held = part.end_held - part.first_held;
    sum->parts++;
    sum->held_tiles += PXI_CEIL_DIV(held, encoder->backend->baseline_tile);
    sum->blocks_above = (size_t)part.first_held * sampling.blocks;
    sum->held_blocks += held * sampling.blocks;
    sum->coded_blocks += (size_t)(end_row - slice->first_row) * frame.mcus_across * sampling.blocks;
    sum->header_bytes += part.header_size;
    if (needs_staging(encoder, slice, image)) {
        int first_row;
        pxk_image rows = rows_to_read(encoder, &part, &first_row);
        sum->staged_bytes += pxi_placed_size(&rows);
    }
    return part;
}

static void *take(pxi_bump *memory, bool wanted, size_t bytes) {
    return wanted ? pxi_bump_take(memory, bytes, 128) : NULL;
}

static descriptors place_descriptors(const pxi_jpeg_recipe *recipe, const totals *sum, char *base) {
    pxi_bump memory = {base, 0};
    descriptors at;
    at.pool_used = pxi_bump_take(&memory, sizeof *at.pool_used, 16);
    at.scan_headers = pxi_bump_take(&memory, recipe->scan_count * sizeof *at.scan_headers, 16);
    at.standard = pxi_bump_take(&memory, !recipe->optimize * sizeof *at.standard, 16);
    at.quantizers = pxi_bump_take(&memory, sum->quantizers * sizeof *at.quantizers, 16);
    at.tunings = pxi_bump_take(&memory, sizeof *at.tunings * sum->quantizers * recipe->tuned, 16);
    at.parts = pxi_bump_take(&memory, sum->parts * sizeof *at.parts, 16);
    at.segments = pxi_bump_take(&memory, sum->segments * sizeof *at.segments, 16);
    at.headers = pxi_bump_take(&memory, 0, 1);
    at.header_offset = memory.used;
    return at;
}

static size_t descriptor_bytes(const pxi_jpeg_encoder *encoder, const totals *sum) {
    return place_descriptors(&encoder->recipe, sum, NULL).header_offset + sum->header_bytes;
}

static void place_job(const pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice,
                      const totals *sum, pxi_bump *memory, pxi_jpeg_job *job) {
    const pxi_jpeg_recipe *recipe = &encoder->recipe;
    bool encodes = !(slice->steps & (PXI_JPEG_ANALYZE | PXI_JPEG_STORE)),
         codes = slice->steps & PXI_JPEG_CODE;
    bool analyzes = recipe->tuned && !encoder->raw && makes_levels(encoder, slice->steps);
    bool own_tables = encodes && recipe->optimize && !encoder->counts;
    size_t units = sum->tiles * tile_units(encoder);
    job->levels = take(memory, encodes && !encoder->levels && pxi_jpeg_stores_levels(encoder),
                       sum->held_blocks * sizeof(int16_t[64]));
    job->notes = take(memory, analyzes, sum->held_blocks * sizeof(uint32_t));
    job->counts = take(memory, own_tables, sum->segments * sizeof *job->counts);
    job->codings = take(memory, own_tables, sum->segments * sizeof *job->codings);
    job->endings = take(memory, encodes && recipe->progressive, units);
    job->runs = take(memory, encodes && recipe->progressive, units * sizeof *job->runs);
    job->pieces = take(memory, codes, sum->pieces * sizeof *job->pieces);
    job->places = take(memory, codes, sum->pieces * sizeof *job->places);
    job->progress =
        take(memory, codes, PXI_CEIL_DIV(sum->pieces, PIECES_IN_GROUP) * sizeof(uint64_t[2]));
    job->pool = take(memory, codes,
                     sum->coded_blocks * pxi_jpeg_block_bound(recipe->progressive) +
                         sum->pieces * sizeof(uint32_t[2]));
    if (encoder->levels)
        job->levels = encoder->levels + 64 * sum->blocks_above;
    job->raw = encoder->raw ? encoder->raw : job->levels;
    if (encoder->raw)
        job->notes = encoder->notes;
    if (encoder->counts)
        job->counts = encoder->counts, job->codings = encoder->codings;
}

size_t pxi_jpeg_budget(const pxi_jpeg_encoder *encoder) {
    /* The CPU's threads have buffers of their own, and 32 bits count a slice's words. */
    size_t room = PXI_MIN(pxi_room(encoder->call), 8192 * PXI_MIB);
    size_t buffers = encoder->call->gpu ? 4096 : encoder->call->context->threads * PXI_MIB;
    return PXI_MAX(room - PXI_MIN(buffers, room / 2), encoder->least_budget);
}

size_t pxi_jpeg_cost(const pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice, uint32_t image) {
    totals sum = {0};
    pxi_bump memory = {0};
    add_part(encoder, slice, image, NULL, &sum);
    place_job(encoder, slice, &sum, &memory, &(pxi_jpeg_job){0});
    return memory.used + descriptor_bytes(encoder, &sum) + sum.staged_bytes;
}

/* Gives each part its source, after copying the pixels that the back end cannot reach. */
static pxk_status stage(pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice,
                        pxi_jpeg_part *parts, char *memory) {
    pxk_image *originals = NULL, *copies = NULL;
    size_t count = 0;
    if (memory) {
        PXI_TRY(pxi_alloc_host(encoder->call, slice->count * sizeof *originals, &originals));
        PXI_TRY(pxi_alloc_host(encoder->call, slice->count * sizeof *copies, &copies));
    }
    for (pxi_jpeg_part *part = parts; part < parts + slice->count; part++) {
        int first_row = 0;
        const pxk_image *image = &encoder->images[part->image];
        if (encoder->originals) {
            part->decoded = encoder->originals[part->image].decoded;
            continue;
        }
        if (memory && needs_staging(encoder, slice, part->image)) {
            originals[count] = rows_to_read(encoder, part, &first_row);
            copies[count] = pxi_place_image(encoder->call, &originals[count], memory);
            memory += pxi_placed_size(&originals[count]);
            image = &copies[count++];
        }
        part->source = pxi_jpeg_make_source(image, first_row);
    }
    return pxi_copy_images(encoder->call, originals, count, copies);
}

static void describe_tables(const pxi_jpeg_encoder *encoder, const totals *sum, descriptors host,
                            pxi_jpeg_job *job) {
    const pxi_jpeg_recipe *recipe = &encoder->recipe;
    *host.pool_used = 0;
    if (!recipe->optimize)
        *host.standard = *pxi_jpeg_standard_coding();
    for (int i = 0; i < recipe->scan_count; i++) {
        job->scans[i] = recipe->scans[i];
        job->scan_header_sizes[i] = pxi_jpeg_scan_header(recipe, i, host.scan_headers[i]);
    }
    for (int quality = 1; quality <= 100; quality++) {
        int index = sum->quantizer_after[quality] - 1;
        if (index >= 0)
            pxi_jpeg_make_quantizer(encoder->options, recipe, quality, &host.quantizers[index],
                                    recipe->tuned ? &host.tunings[index] : NULL);
    }
}

static bool share_header(const pxi_jpeg_encoder *encoder, const pxi_jpeg_part *a,
                         const pxi_jpeg_part *b) {
    return !encoder->options->metadata_per_image && !encoder->originals &&
           a->quantizer == b->quantizer && !memcmp(&a->frame, &b->frame, sizeof a->frame);
}

/* Writes the parts at `host`, with pointers that hold once they are at `home`, and returns how many
 * bytes their frame headers take. */
static size_t describe_parts(const pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice,
                             descriptors host, descriptors home) {
    totals sum = {0};
    size_t size = 0;
    for (pxi_jpeg_part *part = host.parts; part < host.parts + slice->count; part++) {
        uint32_t image = slice->images[part - host.parts];
        const pxk_buffer *file = &encoder->outputs[image];
        *part = add_part(encoder, slice, image, host.segments, &sum);
        if (encoder->call->gpu && file->memory != PXK_MEMORY_HOST)
            part->output = file->data, part->capacity = file->capacity;
        if (part > host.parts && share_header(encoder, part, part - 1)) {
            part->header = part[-1].header;
            continue;
        }
        part->header = home.headers + size;
        size += write_header(encoder, part, &host.quantizers[part->quantizer], host.headers + size);
    }
    return size;
}

static void point_to(descriptors home, pxi_jpeg_job *job) {
    job->pool_used = home.pool_used;
    job->scan_headers = (const uint8_t(*)[PXI_JPEG_SCAN_HEADER])home.scan_headers;
    job->quantizers = home.quantizers;
    job->tunings = home.tunings;
    job->codings = job->optimize ? job->codings : home.standard;
    job->parts = home.parts;
    job->segments = home.segments;
}

static pxk_status store_levels(pxi_jpeg_encoder *encoder, const pxi_jpeg_job *job) {
    const pxi_jpeg_backend *backend = encoder->backend;
    pxi_call *call = encoder->call;
    if (encoder->originals)
        return backend->gather(call, job);
    if (!encoder->recipe.tuned)
        return backend->convert(call, job, encoder->raw ? PXI_JPEG_RAW : PXI_JPEG_PIXELS,
                                PXI_JPEG_LEVELS);
    if (!encoder->raw)
        PXI_TRY(backend->analyze(call, job));
    return backend->choose(call, job);
}

static pxk_status take_steps(pxi_jpeg_encoder *encoder, unsigned steps, const pxi_jpeg_job *job) {
    const pxi_jpeg_backend *backend = encoder->backend;
    pxi_call *call = encoder->call;
    bool progressive = encoder->recipe.progressive;
    if (steps & PXI_JPEG_ANALYZE)
        return encoder->recipe.tuned ? backend->analyze(call, job)
                                     : backend->convert(call, job, PXI_JPEG_PIXELS, PXI_JPEG_RAW);
    if (steps & PXI_JPEG_STORE)
        return store_levels(encoder, job);

    pxi_jpeg_form form = pxi_jpeg_stores_levels(encoder) ? PXI_JPEG_LEVELS
                         : encoder->raw                  ? PXI_JPEG_RAW
                                                         : PXI_JPEG_PIXELS;
    if (form == PXI_JPEG_LEVELS && !encoder->levels)
        PXI_TRY(store_levels(encoder, job));
    if (steps & PXI_JPEG_COUNT && !encoder->counts)
        PXI_TRY(backend->clear(call, job->counts, job->segment_count * sizeof *job->counts));
    if (progressive)
        PXI_TRY(backend->survey(call, job, steps & PXI_JPEG_COUNT));
    else if (steps & PXI_JPEG_COUNT)
        PXI_TRY(backend->convert(call, job, form, PXI_JPEG_COUNTS));
    if (steps & PXI_JPEG_BUILD)
        PXI_TRY(backend->build_codings(call, job));
    if (!(steps & PXI_JPEG_CODE))
        return PXK_OK;
    PXI_TRY(progressive ? backend->code_scans(call, job)
                        : backend->convert(call, job, form, PXI_JPEG_BITS));
    return backend->splice(call, job, &encoder->delivery);
}

static pxk_status send_and_take_steps(pxi_jpeg_encoder *encoder, unsigned steps,
                                      const pxi_jpeg_job *job, pxi_jpeg_unsent unsent) {
    pxi_call *call = encoder->call;
    bool plain = !job->optimize && !job->raw && job->part_count == 1;
    if (call->gpu && plain && unsent.size <= PXI_JPEG_MOST_UNSENT) {
        PXI_TRY(encoder->backend->send_and_code(call, job, unsent));
        return encoder->backend->splice(call, job, &encoder->delivery);
    }
    if (call->gpu)
        PXI_TRY(pxi_cuda_send(call, unsent.home, unsent.host, unsent.size));
    return take_steps(encoder, steps, job);
}

pxk_status pxi_jpeg_run_slice(pxi_jpeg_encoder *encoder, const pxi_jpeg_slice *slice) {
    pxi_call *call = encoder->call;
    totals sum = {0};
    for (uint32_t i = 0; i < slice->count; i++)
        add_part(encoder, slice, slice->images[i], NULL, &sum);
    pxi_jpeg_job job = {.sampling = encoder->recipe.sampling,
                        .restart = encoder->recipe.restart,
                        .part_count = sum.parts,
                        .segment_count = sum.segments,
                        .scan_count = encoder->recipe.scan_count,
                        .quantizer_count = sum.quantizers,
                        .held_tiles = sum.held_tiles,
                        .tiles = sum.tiles,
                        .piece_count = sum.pieces,
                        .optimize = encoder->recipe.optimize,
                        .carry_in = slice->carry_in,
                        .carry_out = slice->carry_out};

    pxi_mark mark = pxi_get_mark(call);
    pxi_bump memory = {0};
    char *home = NULL, *pixels = NULL;
    for (int pass = 0; pass < 2; pass++) {
        if (pass)
            PXI_TRY(pxi_alloc(call, memory.used, &memory.base));
        memory.used = 0;
        home = take(&memory, true, descriptor_bytes(encoder, &sum));
        pixels = take(&memory, sum.staged_bytes, sum.staged_bytes);
        place_job(encoder, slice, &sum, &memory, &job);
    }
    char *host = home;
    if (call->gpu)
        PXI_TRY(pxi_alloc_host(call, descriptor_bytes(encoder, &sum), &host));
    descriptors written = place_descriptors(&encoder->recipe, &sum, host);
    descriptors read = place_descriptors(&encoder->recipe, &sum, home);
    describe_tables(encoder, &sum, written, &job);
    size_t size = written.header_offset + describe_parts(encoder, slice, written, read);
    point_to(read, &job);
    PXI_TRY(stage(encoder, slice, written.parts, pixels));
    encoder->delivery.parts = written.parts;
    PXI_TRY(send_and_take_steps(encoder, slice->steps, &job, (pxi_jpeg_unsent){host, home, size}));
    if (!encoder->delivery.pipeline)
        pxi_release(call, mark);
    return PXK_OK;
}
