/* A warp takes one piece to the bytes of its file, with a zero stuffed after each 0xFF. */
#ifndef PXI_JPEG_ENCODE_CUDA_STUFFING_CUH
#define PXI_JPEG_ENCODE_CUDA_STUFFING_CUH

#include "core/cuda/warp.cuh"
#include "jpeg/encode/piece_math.h"
#include "jpeg/encode/sink.h"

/* A lane's share of a body: words that follow each other, and ones past the body's end. An odd
 * count puts the lanes' bytes in different banks of shared memory. */
constexpr int SHARE = 7, ROUND_BYTES = 32 * 4 * SHARE;

struct body_share {
    uint32_t words[SHARE];
};

DEVICE body_share load_share(pxi_jpeg_piece piece, pxi_jpeg_place place, uint32_t done) {
    int first = (int)(done / 4) + SHARE * lane_index(), start = piece.skip - place.phase;
    int index = first + (start >> 5), last = (int)((piece.skip + piece.bits) / 32) - index;
    const uint32_t *from = as_global(static_cast<const uint32_t *>(piece.data));
    uint32_t stored[SHARE + 1];
    PXI_UNROLL
    for (int i = 0; i <= SHARE; i++)
        stored[i] = i <= last && (i || index >= 0) ? from[(ptrdiff_t)index + i] : 0;
    body_share own;
    int kept = (int)((place.phase + piece.bits) & (piece.end ? ~0U : ~7U)) - 32 * first;
    PXI_UNROLL
    for (int i = 0; i < SHARE; i++) {
        uint32_t word = __funnelshift_l(stored[i + 1], stored[i], start);
        if (!i)
            word = with_lead(word, first ? 0 : place.phase, place.lead);
        own.words[i] = word | __funnelshift_rc(~0U, 0, max(kept - 32 * i, 0));
    }
    return own;
}

DEVICE uint32_t count_full_bytes(const body_share &own) {
    uint32_t flags = 0;
    PXI_UNROLL
    for (int i = 0; i < SHARE; i++)
        flags |= full_bytes(own.words[i]) >> i;
    return __popc(flags);
}

/* A piece with its next two rounds at hand, which are all that most have. */
struct loaded_piece {
    pxi_jpeg_piece piece;
    body_share now, next;
};

DEVICE loaded_piece load_piece(pxi_jpeg_piece piece, pxi_jpeg_place place) {
    loaded_piece own = {piece, {}, {}};
    uint32_t size = piece.end == PXI_JPEG_HEADER ? 0 : body_size(piece, place.phase);
    if (size > ROUND_BYTES)
        own.now = load_share(piece, place, 0), own.next = load_share(piece, place, ROUND_BYTES);
    else if (size)
        own.now = load_share(piece, place, 0);
    else /* a marker alone still takes a round */
        for (uint32_t &word : own.now.words)
            word = ~0U;
    return own;
}

DEVICE uint32_t stuffed_size(const loaded_piece &own, pxi_jpeg_place place) {
    uint32_t size = body_size(own.piece, place.phase);
    if (own.piece.end == PXI_JPEG_HEADER)
        return size;
    uint32_t full = count_full_bytes(own.now) + count_full_bytes(own.next);
    for (uint32_t done = 2 * ROUND_BYTES; done < size; done += ROUND_BYTES)
        full += count_full_bytes(load_share(own.piece, place, done));
    uint32_t past_end = PXI_ROUND_UP(max(size, 1U), ROUND_BYTES) - size;
    return size + warp_sum(full) - past_end + (has_marker(own.piece) ? 2 : 0);
}

/* A warp gathers bytes in shared memory and stores them in aligned runs, which matters most when
 * they cross the bus to pinned memory. */
constexpr int GATHERED_BYTES = 2 * ROUND_BYTES + 32;

struct writer {
    uintptr_t base;     /* a multiple of 16, from which the others count */
    int at, first, end; /* the next byte, and those that may be written */
    uint8_t *gathered;

    __device__ __forceinline__ uint8_t *cursor() const { return gathered + (at & 15); }

    template <typename T> __device__ __forceinline__ void move(int i) const {
        *as_global(reinterpret_cast<T *>(base + i)) =
            *reinterpret_cast<const T *>(gathered + (i - (at & -16)));
    }

    __device__ __forceinline__ void flush(int size) {
        __syncwarp();
        int from = max(first, at), to = max(min(end, at + size), from);
        int inner_from = min((from + 15) & -16, to), inner_to = max(to & -16, inner_from);
        PXI_JPEG_ROLLED
        for (int i = inner_from + 16 * lane_index(); i < inner_to; i += 16 * 32)
            move<uint4>(i);
        int edge = lane_index() < 16 ? from + lane_index() : inner_to + lane_index() - 16;
        if (edge < (lane_index() < 16 ? inner_from : to))
            move<uint8_t>(edge);
        at += size;
        __syncwarp();
    }
};

DEVICE void write_header(writer out, pxi_jpeg_piece piece) {
    for (uint32_t done = 0; done < piece.bits / 8; done += 2 * ROUND_BYTES) {
        uint32_t size = min(piece.bits / 8 - done, 2U * ROUND_BYTES);
        for (uint32_t i = lane_index(); i < size; i += 32)
            out.cursor()[i] = __ldg(static_cast<const uint8_t *>(piece.data) + done + i);
        out.flush(size);
    }
}

/* Stuffs a round of the body, of `size` bytes, and returns how many zeros that added. */
DEVICE uint32_t gather_round(const body_share &own, uint32_t size, const writer &out) {
    uint32_t full = count_full_bytes(own), through = running_sum(full);
    uint32_t added = __shfl_sync(ALL_LANES, through, 31) - (ROUND_BYTES - size);
    PXI_JPEG_ROLLED
    for (uint32_t i = lane_index(); i <= (size + added) / 16 + 1; i += 32)
        reinterpret_cast<uint4 *>(out.gathered)[i] = make_uint4(0, 0, 0, 0);
    __syncwarp();
    /* A byte moves on by one for each 0xFF before it, which dot products count. */
    uint32_t start = (uint32_t)(out.at & 15) + 4 * SHARE * lane_index() + through - full;
    PXI_UNROLL
    for (int i = 0; i < SHARE; i++) {
        uint32_t flags = full_bytes(own.words[i]) >> 7;
        PXI_UNROLL
        for (int j = 0; j < 4; j++)
            out.gathered[(j ? __dp4a(flags, 0x01010101U << 8 * (4 - j), start) : start) + 4 * i +
                         j] = (uint8_t)(own.words[i] >> 8 * (3 - j));
        start = __dp4a(flags, 0x01010101U, start);
    }
    return added;
}

DEVICE void write_body(writer out, loaded_piece own, pxi_jpeg_place place) {
    pxi_jpeg_piece piece = own.piece;
    uint32_t body = body_size(piece, place.phase), done = 0;
    do {
        uint32_t size = min(body - done, (uint32_t)ROUND_BYTES);
        uint32_t added = gather_round(own.now, size, out);
        done += size, own.now = own.next;
        if (done + ROUND_BYTES < body)
            own.next = load_share(piece, place, done + ROUND_BYTES);
        if (done == body && has_marker(piece)) {
            __syncwarp();
            if (lane_index() < 2)
                out.cursor()[size + added + lane_index()] = lane_index() ? piece.end : 0xFF;
            added += 2;
        }
        out.flush(size + added);
    } while (done < body);
}

#endif
