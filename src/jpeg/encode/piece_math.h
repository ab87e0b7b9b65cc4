/* Making pieces, and reading them as the bytes of a file. */
#ifndef PXI_JPEG_ENCODE_PIECE_MATH_H
#define PXI_JPEG_ENCODE_PIECE_MATH_H

#include "jpeg/encode/job.h"

/* A segment's pieces begin with the frame header or the last band's spare bits, four Huffman
 * tables and the scan header; those that it lacks are empty. Each tile and each restart adds one.
 */
enum { OPENING_PIECES = 6 };

/* The GPU places pieces in groups of at least this many, each with two words of `progress`. */
enum { PIECES_IN_GROUP = 8 };

PXI_INLINE uint32_t restarts_between(uint32_t interval, uint32_t first, uint32_t last) {
    return interval ? last / interval - first / interval : 0;
}

PXI_INLINE void set_piece(const pxi_jpeg_job *job, uint32_t index, pxi_jpeg_piece piece) {
    job->pieces[index] = piece;
    if (index % PIECES_IN_GROUP == 0)
        job->progress[index / PIECES_IN_GROUP * 2] =
            job->progress[index / PIECES_IN_GROUP * 2 + 1] = 0;
}

PXI_INLINE void open_segment(const pxi_jpeg_job *job, const pxi_jpeg_scan_segment *segment,
                             int slot) {
    const pxi_jpeg_part *part = &job->parts[segment->part];
    const pxi_jpeg_coding *coding = &job->codings[pxi_jpeg_tables_of(job, segment)];
    pxi_jpeg_piece piece = {NULL, 0, (uint16_t)segment->part, 0, PXI_JPEG_HEADER};
    if (segment->first_unit) {
        piece.end = PXI_JPEG_OPEN;
        piece.data = &job->carry_in->bits;
        piece.bits = slot ? 0 : job->carry_in->bit_count;
    } else if (slot == 0) {
        piece.data = part->header;
        piece.bits = segment->scan ? 0 : 8 * part->header_size;
    } else if (slot == OPENING_PIECES - 1) {
        piece.data = job->scan_headers[segment->scan];
        piece.bits = 8U * job->scan_header_sizes[segment->scan];
    } else if (pxi_jpeg_scan_uses(job->sampling, job->scans[segment->scan], slot - 1)) {
        piece.data = coding->markers[slot - 1];
        piece.bits = 8U * coding->marker_sizes[slot - 1];
    }
    set_piece(job, segment->first_piece + slot, piece);
}

typedef struct tile {
    const pxi_jpeg_scan_segment *segment;
    uint32_t index;      /* within the segment */
    uint32_t first, end; /* the units to code; none in a tile that is only surveyed */
} tile;

PXI_INLINE tile tile_at(const pxi_jpeg_job *job, uint32_t index, uint32_t units) {
    const pxi_jpeg_scan_segment *segment = pxi_jpeg_segment_of(job, index);
    index -= segment->first_tile;
    uint32_t first = segment->first_unit + index * units;
    tile found = {segment, index, first, PXI_MAX(first, PXI_MIN(first + units, segment->end_unit))};
    return found;
}

/* Records the piece of a tile that ends before unit `end`, as bits from…to of the tile's words. */
PXI_INLINE void close_piece(const pxi_jpeg_job *job, tile at, uint32_t end, const uint32_t *words,
                            uint32_t from, uint32_t to) {
    const pxi_jpeg_scan_segment *segment = at.segment;
    pxi_jpeg_piece empty = {words, 0, (uint16_t)segment->part, 0, PXI_JPEG_OPEN};
    pxi_jpeg_piece piece = {words + from / 32, to - from, empty.part, (uint8_t)(from % 32),
                            PXI_JPEG_OPEN};
    uint32_t index = segment->first_piece + OPENING_PIECES + at.index;
    if (at.first == at.end) {
        set_piece(job,
                  index + restarts_between(job->restart, segment->first_unit, segment->end_unit),
                  empty);
        return;
    }
    index += restarts_between(job->restart, segment->first_unit, end - 1);
    bool restart = job->restart && end % job->restart == 0;
    if (end == segment->scan_units)
        piece.end =
            segment->scan + 1 == job->scan_count ? (uint8_t)PXI_JPEG_EOI : (uint8_t)PXI_JPEG_PADDED;
    else if (restart)
        piece.end = (uint8_t)(PXI_JPEG_RST0 + (end / job->restart - 1) % 8);
    set_piece(job, index, piece);
    if (restart && end == at.end)
        set_piece(job, index + 1, empty);
}

/* 32 bits from any bit of `words`, which has a word to spare at its end. */
PXI_INLINE uint32_t bits_at(const uint32_t *words, uint32_t position) {
    const uint32_t *pair = words + position / 32;
    return (uint32_t)(((uint64_t)pair[0] << 32 | pair[1]) << position % 32 >> 32);
}

/* The last seven bits before a piece, or those since a piece that ended on a byte. */
PXI_INLINE uint32_t bits_before(const pxi_jpeg_job *job, uint32_t index) {
    uint32_t bits = 0;
    for (uint32_t found = 0; found < 7 && index;) {
        pxi_jpeg_piece earlier = job->pieces[--index];
        uint32_t taken = PXI_MIN(earlier.bits, 7 - found);
        if (earlier.end)
            break;
        if (taken)
            bits |= bits_at((const uint32_t *)earlier.data, earlier.skip + earlier.bits - taken) >>
                    (32 - taken) << found;
        found += taken;
    }
    return bits;
}

/* Bytes before stuffing and without the marker. */
PXI_INLINE uint32_t body_size(pxi_jpeg_piece piece, uint32_t phase) {
    return (phase + piece.bits + (piece.end ? 7 : 0)) / 8;
}

PXI_INLINE bool has_marker(pxi_jpeg_piece piece) { return piece.end >= PXI_JPEG_RST0; }

/* A body's first word, with the `phase` bits of earlier pieces in place of its first. */
PXI_INLINE uint32_t with_lead(uint32_t word, uint32_t phase, uint32_t lead) {
    return (uint32_t)((uint64_t)lead << 32 >> phase) | (word & ~0U >> phase);
}

/* Gives the body's first word its lead, and pads its last and clears the rest of that. */
PXI_INLINE uint32_t trim_word(pxi_jpeg_piece piece, pxi_jpeg_place place, uint32_t index,
                              uint32_t word) {
    int left = (int)(place.phase + piece.bits - 32 * index);
    if (!index)
        word = with_lead(word, place.phase, place.lead);
    if (left <= 0)
        return 0;
    if (left < 32)
        word = (word | ~0U >> left) &
               (uint32_t) ~(0xFFFFFFFFULL >> (left + (piece.end ? 7 : 0)) / 8 * 8);
    return word;
}

/* Four bytes of the body, the first on top. */
PXI_INLINE uint32_t body_word(pxi_jpeg_piece piece, pxi_jpeg_place place, uint32_t index) {
    const uint32_t *words = (const uint32_t *)piece.data;
    uint32_t word = index        ? bits_at(words, piece.skip + 32 * index - place.phase)
                    : piece.bits ? bits_at(words, piece.skip) >> place.phase
                                 : 0;
    return trim_word(piece, place, index, word);
}

/* The top bit of each byte that is 0xFF. */
PXI_INLINE uint32_t full_bytes(uint32_t word) {
    return ((word & 0x7F7F7F7F) + 0x01010101) & word & 0x80808080;
}

/* Where a piece's bytes begin in its file. */
PXI_INLINE uint64_t file_offset(const pxi_jpeg_job *job, const pxi_jpeg_part *part,
                                pxi_jpeg_place place) {
    return (job->carry_in ? job->carry_in->size : 0) + place.offset -
           (part->first_piece ? job->places[part->first_piece].offset : 0);
}

/* Returns the size of a part's file so far, and leaves the carry. */
PXI_INLINE uint64_t finish_part(const pxi_jpeg_job *job, const pxi_jpeg_part *part) {
    const pxi_jpeg_piece *last = &job->pieces[part->end_piece - 1];
    pxi_jpeg_place place = job->places[part->end_piece - 1];
    uint64_t size = file_offset(job, part, place) + place.size;
    if (job->carry_out) {
        uint32_t count = last->end ? 0 : (place.phase + last->bits) % 8;
        job->carry_out->size = size;
        job->carry_out->bit_count = count;
        job->carry_out->bits =
            (uint32_t)((uint64_t)(count ? bits_before(job, part->end_piece) : 0) << (32 - count));
    }
    return size;
}

#endif
