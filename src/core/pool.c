#include "core/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/context.h"

/* About 50 µs of polling before a thread sleeps: the stages of one call follow each other sooner
 * than a sleeping thread wakes. */
enum { SPINS = 2000 };

/* No lock is taken: sixteen threads that queue for one start a round later than it could end. */
struct pxi_pool {
    pid_t process;
    int started;
    pxi_task task;
    void *job;
    size_t count;

    /* A worker that sees a new round counts itself busy, and then takes a seat if one remains. */
    _Alignas(64) atomic_int round;
    atomic_bool stopping;
    _Alignas(64) atomic_int seats, busy, workers_asleep, caller_asleep;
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

static void await_change(atomic_int *word, int from, atomic_int *asleep) {
    for (int i = 0; i < SPINS && atomic_load(word) == from; i++)
        relax();
    while (atomic_load(word) == from) {
        atomic_fetch_add(asleep, 1);
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, from, NULL, NULL, 0);
        atomic_fetch_sub(asleep, 1);
    }
}

static void announce(atomic_int *word, atomic_int *asleep, int count) {
    if (atomic_load(asleep))
        syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

static void *work(void *argument) {
    pxi_pool *pool = argument;
    for (int seen = 0;;) {
        await_change(&pool->round, seen, &pool->workers_asleep);
        seen = atomic_load(&pool->round);
        if (atomic_load(&pool->stopping))
            return NULL;
        atomic_fetch_add(&pool->busy, 1);
        int seat = atomic_fetch_sub(&pool->seats, 1);
        /* Waking is slow, so each thread wakes two more. */
        if (seat > 1)
            announce(&pool->round, &pool->workers_asleep, 2);
        if (seat > 0)
            drain(pool, seat);
        if (atomic_fetch_sub(&pool->busy, 1) == 1)
            announce(&pool->busy, &pool->caller_asleep, 1);
    }
}

static pxi_pool *create_pool(int threads) {
    size_t size = sizeof(pxi_pool) + (size_t)threads * sizeof(pthread_t);
    pxi_pool *pool = aligned_alloc(64, PXI_ROUND_UP(size, 64));
    if (pool)
        *pool = (pxi_pool){.process = getpid()};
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
    pool->task = task;
    pool->job = job;
    pool->count = count;
    atomic_store(&pool->next, 0);
    atomic_store(&pool->seats, workers);
    atomic_fetch_add(&pool->round, 1);
    announce(&pool->round, &pool->workers_asleep, PXI_MIN(workers, 2));

    drain(pool, 0);

    atomic_store(&pool->seats, 0);
    for (int busy; (busy = atomic_load(&pool->busy)) != 0;)
        await_change(&pool->busy, busy, &pool->caller_asleep);
}

void pxi_pool_destroy(pxi_pool *pool) {
    /* A forked child has the pool's memory and none of its threads. */
    if (pool && pool->process == getpid()) {
        atomic_store(&pool->stopping, true);
        atomic_fetch_add(&pool->round, 1);
        announce(&pool->round, &pool->workers_asleep, INT_MAX);
        for (int i = 0; i < pool->started; i++)
            pthread_join(pool->threads[i], NULL);
    }
    free(pool);
}
