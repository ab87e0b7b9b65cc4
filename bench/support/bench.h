/* Timing and the result table. A benchmark program takes one optional argument, and then runs only
 * the cases whose names contain it. */
#ifndef BENCH_SUPPORT_BENCH_H
#define BENCH_SUPPORT_BENCH_H

#include <pixkiln/pixkiln.h>

#include "support/corpus.h"

PXI_BEGIN_C

/* Prints the title and the table's heading. */
void bench_begin(int argc, char **argv, const char *title);
bool bench_wanted(const char *name);

/* A context on `device`; `isa` caps the instruction set, and NULL comes back if it is missing. */
pxk_context *bench_context(pxk_device device, int threads, const char *isa);

/* Ends the program with the context's message unless `status` is PXK_OK. */
void bench_check(pxk_context *context, pxk_status status);

double bench_now(void);

/* The median wall time in ms of at least 7 warm runs. `run` must wait for its own work. */
double bench_ms(void (*run)(void *job), void *job);

/* One row: our time, the peer's, peer ÷ ours, and whether that reaches `target` (0: none). */
void bench_report(const char *name, double ours_ms, const char *peer, double peer_ms,
                  double target);

/* A row for a figure that is no ratio of times, such as a PSNR or a rate; higher is better. */
void bench_report_figure(const char *name, double value, const char *unit, double target);

PXI_END_C

#endif
