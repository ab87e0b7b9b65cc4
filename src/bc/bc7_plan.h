/* What each effort of the BC7 encoder does. The host makes the plan, once for a list of blocks. */
#ifndef PXI_BC_BC7_PLAN_H
#define PXI_BC_BC7_PLAN_H

#include "bc/bc7_line.h"

/* A round ranks the variants of some modes by a guess at their error and fits the most promising.
 * A round without modes fits the best of the earlier rounds again. */
typedef struct bc7_round {
    int32_t modes;      /* bit m for mode m */
    int32_t partitions; /* how many to rank, from the first */
    int32_t tries;      /* at most BPTC_SHORTLIST */
    bc7_care care;
    float good_enough; /* a block whose error is no larger skips the round */
    float hope;        /* a variant is fitted if its guess times this is below the block's error */
} bc7_round;

enum { BC7_ROUNDS = 5 };

typedef struct bc7_plan {
    bptc_metric metric;
    float grain[8]; /* the error that each mode's endpoints are expected to add */
    bc7_round rounds[BC7_ROUNDS];
    int32_t round_count;
} bc7_plan;

static inline bc7_plan bc7_make_plan(const pxi_bc_settings *settings) {
    /* clang-format off */
    static const bc7_round efforts[3][BC7_ROUNDS] = {
        /* In the order of pxk_effort: default, fast and best. */
        {{0xFA, 64, 4, {1, 4}, 0, 0.5F},
         {0x05, 64, 1, {1, 4}, 32, 0.5F},
         {0,     0, 1, {4, 4}, 0, 0.5F}},

        {{0xFA, 16, 1, {1, 3}, 0, 1e-3F}},

        {{0x70,  0, 8, {4, 4}, 0, 1e-3F},
         {0x02, 64, 8, {4, 4}, 0, 1e-3F},
         {0x88, 64, 8, {4, 4}, 0, 1e-3F},
         {0x05, 64, 8, {4, 4}, 0, 1e-3F},
         {0,     0, 4, {16, 4}, 0, 1e-3F}}};
    /* clang-format on */
    const float grain[8] = {60, 6, 30, 1.5F, 15, 2.5F, 2, 20};
    bc7_plan plan;
    plan.metric = bptc_make_metric(settings->weights);
    float weight = settings->weights[0] + settings->weights[1] + settings->weights[2];
    for (int mode = 0; mode < 8; mode++)
        plan.grain[mode] = grain[mode] * weight;
    memcpy(plan.rounds, efforts[settings->effort], sizeof plan.rounds);
    plan.round_count = 0;
    for (int r = 0; r < BC7_ROUNDS; r++)
        plan.round_count += plan.rounds[r].tries > 0;
    return plan;
}

#endif
