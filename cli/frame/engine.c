/* Light work runs on the core that read its file. Heavy work takes turns on a context with all
 * cores, so that one large image among small ones does not leave the other cores idle.
 *
 * The library's `auto` starts CUDA only for a call that repays it. A folder can repay it with many
 * small calls, so the engine projects the work still to come and then starts a GPU context itself.
 * The output is the same everywhere, so a run can move over at any file. */
#include "frame/engine.h"

#include <pthread.h>

#include "frame/options.h"

#define BRIEF_SECONDS 0.001 /* over before threads have started */
#define HEAVY_SECONDS 0.05
#define CUDA_REPAID_SECONDS 0.6 /* twice its start-up, as the estimates are rough */

typedef struct cli_shared_context {
    pthread_mutex_t lock;
    pxk_context *context;
} cli_shared_context;

static struct {
    cli_shared_context wide, gpu;
    int threads;
    bool alone; /* one task at a time */

    pthread_mutex_t lock; /* guards what follows */
    size_t tasks, tasks_begun;
    double cpu_seconds;
    bool gpu_missing, gpu_wanted;
} engine = {.wide.lock = PTHREAD_MUTEX_INITIALIZER,
            .gpu.lock = PTHREAD_MUTEX_INITIALIZER,
            .lock = PTHREAD_MUTEX_INITIALIZER};

static void explain_missing_gpu(void) {
    int count = pxk_cuda_count();
    if (count)
        cli_complain("there is no GPU cuda:%d; the last is cuda:%d",
                     cli_common.device - PXK_DEVICE_CUDA_INDEX(0), count - 1);
    else
        cli_complain("%s; use --device cpu or auto", pxk_cuda_built()
                                                         ? "no CUDA driver or GPU was found"
                                                         : "this build has no CUDA support");
}

int cli_engine_start(size_t task_count) {
    pxk_status status = pxk_context_create(
        &PXK_CONTEXT_OPTIONS(.device = cli_common.device, .threads = cli_common.threads),
        &engine.wide.context);
    if (status == PXK_ERROR_NO_DEVICE)
        explain_missing_gpu();
    else if (status != PXK_OK)
        cli_complain("%s", pxk_status_string(status));
    if (status != PXK_OK)
        return 0;
    pxk_context_info info = PXK_CONTEXT_INFO();
    pxk_context_get_info(engine.wide.context, &info);
    engine.threads = info.threads;
    engine.tasks = task_count;
    engine.tasks_begun = 0;
    engine.alone = task_count == 1 || info.threads == 1;
    engine.gpu_missing = cli_common.device != PXK_DEVICE_AUTO || !pxk_cuda_built();
    return info.threads;
}

void cli_engine_stop(void) {
    pxk_context_destroy(engine.wide.context);
    pxk_context_destroy(engine.gpu.context);
    engine.wide.context = engine.gpu.context = NULL;
}

void cli_engine_count_task(void) {
    pthread_mutex_lock(&engine.lock);
    engine.tasks_begun++;
    pthread_mutex_unlock(&engine.lock);
}

static bool gpu_repays(double cpu_seconds) {
    pthread_mutex_lock(&engine.lock);
    engine.cpu_seconds += cpu_seconds;
    double to_come = engine.cpu_seconds / (double)engine.tasks_begun *
                     (double)(engine.tasks - engine.tasks_begun);
    engine.gpu_wanted |= to_come / engine.threads > CUDA_REPAID_SECONDS;
    bool repays = engine.gpu_wanted && !engine.gpu_missing;
    pthread_mutex_unlock(&engine.lock);
    return repays;
}

/* Reserving the workspace proves that the GPU can be used, so that `auto` never fails a file for
 * want of one. Runs under the GPU's lock. */
static bool start_gpu(void) {
    pxk_context_options options =
        PXK_CONTEXT_OPTIONS(.device = PXK_DEVICE_CUDA, .threads = engine.threads);
    if (pxk_context_create(&options, &engine.gpu.context) == PXK_OK &&
        pxk_context_reserve(engine.gpu.context, 0) == PXK_OK)
        return true;
    pxk_context_destroy(engine.gpu.context);
    engine.gpu.context = NULL;
    pthread_mutex_lock(&engine.lock);
    engine.gpu_missing = true;
    pthread_mutex_unlock(&engine.lock);
    return false;
}

/* Light work does not wait for a GPU that is busy or starting. */
static bool take_gpu(bool heavy) {
    CLI_TRY((heavy ? pthread_mutex_lock : pthread_mutex_trylock)(&engine.gpu.lock) == 0);
    if (engine.gpu.context || (gpu_repays(0) && start_gpu()))
        return true;
    pthread_mutex_unlock(&engine.gpu.lock);
    return false;
}

static cli_shared_context *take_shared(double cpu_seconds) {
    bool heavy = cpu_seconds > HEAVY_SECONDS;
    if (gpu_repays(cpu_seconds) && take_gpu(heavy))
        return &engine.gpu;
    bool one_core = engine.alone ? cpu_seconds < BRIEF_SECONDS : !heavy;
    if (one_core && cli_common.device < PXK_DEVICE_CUDA)
        return NULL;
    pthread_mutex_lock(&engine.wide.lock);
    return &engine.wide;
}

pxk_context *cli_acquire(cli_task *task, double cpu_seconds) {
    cli_worker *worker = task->worker;
    worker->shared = take_shared(cpu_seconds);
    if (!worker->shared && !worker->own &&
        pxk_context_create(&PXK_CONTEXT_OPTIONS(.device = PXK_DEVICE_CPU, .threads = 1),
                           &worker->own) != PXK_OK)
        cli_fail(task, "out of memory");
    worker->lent = worker->shared ? worker->shared->context : worker->own;
    return worker->lent;
}

bool cli_release(cli_task *task, pxk_status status) {
    cli_worker *worker = task->worker;
    if (status != PXK_OK)
        cli_fail(task, "%s", pxk_error_message(worker->lent));
    pxk_context_info info = PXK_CONTEXT_INFO();
    pxk_context_get_info(worker->lent, &info);
    worker->last_device = CLI_MAX(worker->last_device, info.last_device);
    if (worker->shared)
        pthread_mutex_unlock(&worker->shared->lock);
    worker->lent = NULL;
    return status == PXK_OK;
}
