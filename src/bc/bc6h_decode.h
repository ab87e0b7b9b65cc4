/* The BC6H decoder, for one block. */
#ifndef PXI_BC_BC6H_DECODE_H
#define PXI_BC_BC6H_DECODE_H

#include "bc/bc6h_format.h"
#include "bc/decoded.h"

PXI_BC_INLINE int32_t bc6h_extend_sign(int32_t field, int bits) {
    return (int32_t)((uint32_t)field << (32 - bits)) >> (32 - bits);
}

/* An endpoint's channel on the 16-bit scale in which texels are interpolated. */
PXI_BC_INLINE int32_t bc6h_unquantize(int32_t code, int bits, bool is_signed) {
    int32_t size = code < 0 ? -code : code, top = 0xFFFF >> is_signed;
    if (bits == 16 || code == 0)
        return code;
    size = size >= top >> (16 - bits) ? top : (2 * size + 1) << (15 - bits);
    return code < 0 ? -size : size;
}

/* From that scale to the bits of a half float. */
PXI_BC_INLINE uint16_t bc6h_finish(int32_t value, bool is_signed) {
    int32_t size = (value < 0 ? -value : value) * 31 >> (6 - is_signed);
    return (uint16_t)(value < 0 && size ? size | 0x8000 : size);
}

/* Returns the mode, or BC6H_MODES if the number is a reserved one. */
PXI_BC_INLINE int bc6h_read_fields(uint32_t words[4], int32_t fields[12]) {
    int number = (int)bptc_take(words, words[0] & 2 ? 5 : 2), found = BC6H_MODES;
    PXI_UNROLL
    for (int mode = 0; mode < BC6H_MODES; mode++) {
        if (number != bc6h_describe(mode)->number)
            continue;
        found = mode;
        PXI_UNROLL
        for (int i = 0; i < BC6H_RUNS; i++) {
            bc6h_run run = bc6h_layout(mode, i);
            fields[run.field] |= (int32_t)bptc_take(words, run.count) << run.shift;
        }
    }
    return found;
}

PXI_BC_INLINE void bc6h_restore_endpoints(const bc6h_mode *mode, bool is_signed,
                                          const int32_t fields[12], int32_t ends[12]) {
    PXI_UNROLL
    for (int i = 0; i < 12; i++) {
        int32_t code = fields[i], delta_bits = mode->delta_bits[i % 3];
        if (i >= 3 && delta_bits < mode->bits)
            code = (fields[i % 3] + bc6h_extend_sign(code, delta_bits)) & ((1 << mode->bits) - 1);
        code = is_signed ? bc6h_extend_sign(code, mode->bits) : code;
        ends[i] = bc6h_unquantize(code, mode->bits, is_signed);
    }
}

/* A block of a reserved mode is black. */
PXI_BC_INLINE void bc6h_decode_block(const pxi_bc_list *list, uint32_t block) {
    pxi_bc_place place = pxi_bc_find(list, block);
    bool is_signed = list->format == PXK_BLOCK_BC6HS;
    uint32_t words[4];
    int32_t fields[12] = {0}, ends[12] = {0};
    pxi_bc_read_block(place, 4, words);
    int mode = bc6h_read_fields(words, fields);
    if (mode < BC6H_MODES)
        bc6h_restore_endpoints(bc6h_describe(mode), is_signed, fields, ends);
    int shape = mode < BC6H_FIRST_WHOLE ? (int)bptc_take(words, 5) : BPTC_WHOLE;
    int bits = mode < BC6H_FIRST_WHOLE ? 3 : 4;
    int32_t subsets = bptc_shapes()[shape], anchors = bptc_anchors()[shape];
    for (int t = 0; t < 16; t++) {
        int weight = bptc_weight((int)bptc_take(words, bits - (anchors >> t & 1)), bits);
        bool second = subsets >> t & 1;
        float rgb[3];
        PXI_UNROLL
        for (int c = 0; c < 3; c++) {
            int32_t value = bptc_interpolate(second ? ends[6 + c] : ends[c],
                                             second ? ends[9 + c] : ends[3 + c], weight);
            rgb[c] = pxi_float_from_half(bc6h_finish(value, is_signed));
        }
        pxi_bc_store_texel(place, t, rgb[0], rgb[1], rgb[2], 1);
    }
}

#endif
