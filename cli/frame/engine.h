/* Lends tasks a library context, for as short a time as they can manage:
 *
 *     pxk_context *context = cli_acquire(task, seconds);
 *     CLI_TRY(context && cli_release(task, pxk_x(context, ...)));
 */
#ifndef CLI_FRAME_ENGINE_H
#define CLI_FRAME_ENGINE_H

#include "frame/task.h"

/* `cpu_seconds` is roughly what the work would take one core. It decides between a core of the
 * task's own, all cores and the GPU. NULL has failed the task. */
pxk_context *cli_acquire(cli_task *task, double cpu_seconds);

/* Gives the context back. Fails the task with the library's message unless `status` is PXK_OK. */
bool cli_release(cli_task *task, pxk_status status);

/* The rest is for the pipeline. */
typedef struct cli_worker {
    pxk_context *own, *lent;
    struct cli_shared_context *shared; /* the holder of `lent`, unless that is `own` */
    pxk_device last_device;
} cli_worker;

/* Returns the number of threads to use, or 0 after printing why --device cannot be had. */
int cli_engine_start(size_t task_count);

/* Tells the engine that one task less is to come. */
void cli_engine_count_task(void);
void cli_engine_stop(void);

#endif
