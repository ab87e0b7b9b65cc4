/* Written by scripts/tune/train.py from the training split of CID22. */
#include "jpeg/tune/model.h"

// clang-format off
const pxi_tune_model pxi_tune_models[2] = {{
    .calibration = {-1.0F, -0.6F, -0.5F, -0.35F, -0.2F, -0.15F, 0.0F, 0.2F, 0.0F},
    .dc_step = {2.3F, 2.0F},
    .ac_step = {{4.0F, 1.1F, 0.0F}, {3.95F, 1.2F, 0.2F}},
    .diagonal = {0.2F, 0.15F},
    .drift = {{0.0F, -0.1F, 0.15F, 0.2F}, {0.2F, 0.0F, -0.1F, -0.3F}},
    .worth = {{3.5F, 0.3F, 0.0F}, {3.2F, -0.5F, 0.0F}},
    .cr_worth = 0.0F,
    .masking = {{-0.3F, -0.05F, -0.3F, 0.1F}, {-0.15F, -0.05F, -0.1F, 0.0F}},
    .bits = {0.9F, 0.1F, 0.3F, -1.0F},
    .sharpening = 0.13F,
}, {
    .calibration = {-1.0F, -0.6F, -0.5F, -0.35F, -0.2F, -0.15F, 0.0F, 0.2F, 0.0F},
    .dc_step = {4.2F, 3.2F},
    .ac_step = {{4.2F, 0.0F, 0.0F}, {3.5F, 0.3F, 0.2F}},
    .diagonal = {0.0F, 0.0F},
    .drift = {{0.0F, 0.0F, 0.0F, 0.0F}, {0.0F, 0.0F, 0.0F, 0.0F}},
    .worth = {{3.2F, 0.0F, 0.0F}, {3.2F, 0.0F, 0.0F}},
    .cr_worth = -0.4F,
    .masking = {{0.0F, 0.0F, 0.0F, 0.0F}, {0.0F, 0.0F, 0.0F, 0.0F}},
    .bits = {1.3F, 0.1F, 0.7F, -1.0F},
    .sharpening = 0.16F,
}};
// clang-format on
