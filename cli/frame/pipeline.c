/* Each worker takes the next file and reads, encodes and writes it, so the three overlap across
 * files with no queue between them. */
#include "frame/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "frame/engine.h"
#include "frame/options.h"
#include "frame/plan.h"
#include "frame/report.h"

typedef struct pipeline {
    const cli_job *job;
    cli_plan plan;
    atomic_size_t next;
} pipeline;

static cli_task new_task(cli_worker *worker, char *const *inputs, size_t count) {
    worker->last_device = PXK_DEVICE_CPU;
    return (cli_task){.input = count ? inputs[0] : NULL,
                      .subject = count ? inputs[0] : NULL,
                      .inputs = inputs,
                      .input_count = count,
                      .max_pixels = cli_common.max_pixels,
                      .record.json = cli_common.json,
                      .worker = worker};
}

static void run_task(cli_task *task, bool (*run)(cli_task *task)) {
    cli_engine_count_task();
    if (!run(task))
        cli_fail(task, "failed");
}

static bool will_run(const cli_entry *entry) { return !entry->problem && !entry->skipped; }

static void run_entry(const pipeline *p, cli_worker *worker, const cli_entry *entry) {
    cli_task task = p->job->combine ? new_task(worker, p->plan.inputs, p->plan.input_count)
                                    : new_task(worker, &entry->input, 1);
    task.subject = entry->input;
    task.output = entry->output;
    task.replaces_input = entry->replaces_input;
    task.alone = p->plan.count == 1;
    cli_put_string(&task.record, "input", entry->input);
    cli_put_string(&task.record, "output", entry->output);
    if (entry->problem)
        cli_fail(&task, "%s", entry->problem);
    if (will_run(entry))
        run_task(&task, p->job->run);
    cli_report_task(&task, entry->skipped);
    cli_task_end(&task);
}

static void *work(void *argument) {
    pipeline *p = argument;
    cli_worker worker = {0};
    for (size_t index; (index = p->next++) < p->plan.count;)
        run_entry(p, &worker, &p->plan.entries[index]);
    pxk_context_destroy(worker.own);
    return NULL;
}

static int run_plan(pipeline *p) {
    size_t runnable = 0;
    for (size_t i = 0; i < p->plan.count; i++)
        runnable += will_run(&p->plan.entries[i]);
    size_t threads = (size_t)cli_engine_start(runnable);
    if (!threads)
        return CLI_EXIT_FAILED;
    cli_report_begin(p->plan.count);
    pthread_t *helpers = cli_must(calloc(threads, sizeof *helpers));
    size_t started = 0;
    while (started + 1 < CLI_MIN(threads, runnable) &&
           pthread_create(&helpers[started], NULL, work, p) == 0)
        started++;
    work(p);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    cli_engine_stop();
    return cli_report_end(p->plan.ignored);
}

int cli_run_job(const cli_job *job, char *const *operands, size_t count) {
    pipeline p = {.job = job};
    int status = cli_make_plan(job, operands, count, &p.plan);
    if (status == CLI_EXIT_OK)
        status = run_plan(&p);
    cli_free_plan(&p.plan);
    return status;
}

int cli_run_query(bool (*run)(cli_task *task), char *const *operands, size_t count) {
    if (!cli_engine_start(1))
        return CLI_EXIT_FAILED;
    cli_worker worker = {0};
    cli_task task = new_task(&worker, operands, count);
    task.alone = true;
    run_task(&task, run);
    cli_report_messages(&task);
    bool failed = task.error[0];
    if (cli_common.json)
        printf("{%s}\n", cli_record_text(&task.record));
    else if (!failed)
        fputs(cli_record_text(&task.record), stdout);
    cli_task_end(&task);
    pxk_context_destroy(worker.own);
    cli_engine_stop();
    return failed ? CLI_EXIT_FAILED : CLI_EXIT_OK;
}
