#include "core/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/context.h"

/* About 50 µs of polling before a thread sleeps: the stages of one call follow each other sooner
 * than a sleeping thread wakes. */
enum { SPINS = 2000 };

struct pxi_pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    pid_t process;
    int started;
    bool stopping;

    /* The open round. Workers join under the lock while seats remain. */
    atomic_uint round;
    int seats, joined;
    atomic_int busy;
    pxi_task task;
    void *job;
    size_t count;
    _Alignas(64) atomic_size_t next;

    pthread_t threads[];
};

int pxi_available_cores(void) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        return CPU_COUNT(&set);
    return (int)PXI_MAX(1, sysconf(_SC_NPROCESSORS_ONLN));
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("" ::: "memory");
#endif
}

static void drain(pxi_pool *pool, int worker) {
    for (size_t i; (i = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->task(pool->job, i, worker);
}

static void *work(void *argument) {
    pxi_pool *pool = argument;
    for (unsigned seen = 0;;) {
        for (int i = 0; i < SPINS && atomic_load(&pool->round) == seen; i++)
            relax();
        pthread_mutex_lock(&pool->lock);
        while (!pool->stopping && atomic_load(&pool->round) == seen)
            pthread_cond_wait(&pool->posted, &pool->lock);
        seen = atomic_load(&pool->round);
        bool stopping = pool->stopping;
        int worker = pool->joined < pool->seats ? ++pool->joined : 0;
        atomic_fetch_add(&pool->busy, worker != 0);
        pthread_mutex_unlock(&pool->lock);
        if (stopping)
            return NULL;
        if (!worker)
            continue;
        drain(pool, worker);
        if (atomic_fetch_sub(&pool->busy, 1) == 1) {
            pthread_mutex_lock(&pool->lock);
            pthread_cond_signal(&pool->finished);
            pthread_mutex_unlock(&pool->lock);
        }
    }
}

static pxi_pool *create_pool(int threads) {
    size_t size = sizeof(pxi_pool) + (size_t)threads * sizeof(pthread_t);
    pxi_pool *pool = aligned_alloc(64, PXI_ROUND_UP(size, 64));
    if (pool)
        *pool = (pxi_pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .posted = PTHREAD_COND_INITIALIZER,
                           .finished = PTHREAD_COND_INITIALIZER,
                           .process = getpid()};
    return pool;
}

/* Workers block all signals, which are the program's business. */
static void start_workers(pxi_pool *pool, int wanted) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    while (pool->started < wanted &&
           !pthread_create(&pool->threads[pool->started], NULL, work, pool))
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static pxi_pool *pool_with(pxk_context *context, int workers) {
    if (context->pool && context->pool->process != getpid()) {
        pxi_pool_destroy(context->pool);
        context->pool = NULL;
    }
    if (!context->pool)
        context->pool = create_pool(context->threads);
    if (context->pool && context->pool->started < workers)
        start_workers(context->pool, workers);
    return context->pool;
}

void pxi_parallel_for(pxk_context *context, size_t count, pxi_task task, void *job) {
    int workers = (int)PXI_MIN(count, (size_t)context->threads) - 1;
    pxi_pool *pool = workers > 0 ? pool_with(context, workers) : NULL;
    if (!pool) {
        for (size_t i = 0; i < count; i++)
            task(job, i, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->job = job;
    pool->count = count;
    pool->seats = workers;
    pool->joined = 0;
    atomic_store(&pool->next, 0);
    atomic_fetch_add(&pool->round, 1);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->posted);

    drain(pool, 0);

    for (int i = 0; i < SPINS && atomic_load(&pool->busy); i++)
        relax();
    pthread_mutex_lock(&pool->lock);
    pool->seats = 0;
    while (atomic_load(&pool->busy))
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pxi_pool_destroy(pxi_pool *pool) {
    /* A forked child has the pool's memory and none of its threads. */
    if (pool && pool->process == getpid()) {
        pthread_mutex_lock(&pool->lock);
        pool->stopping = true;
        pthread_mutex_unlock(&pool->lock);
        pthread_cond_broadcast(&pool->posted);
        for (int i = 0; i < pool->started; i++)
            pthread_join(pool->threads[i], NULL);
    }
    free(pool);
}
