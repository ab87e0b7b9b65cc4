/* Blocks run one after another, and a block's threads are fibers that switch only when they wait.
 */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "simulator/fiber.h"
#include "simulator/simulator.h"

enum { LANES = 32 };

typedef struct thread {
    fiber fiber;
    uint3 index;
    sim_collective kind;
    unsigned mask;
    int source;
    int64_t value, result;
} thread;

/* Masks of lanes. A live lane is ready, exchanging or at the barrier. */
typedef struct warp {
    unsigned live, ready, exchanging;
} warp;

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
void *sim_dynamic_shared;

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static thread threads[SIM_MAX_THREADS];
static warp warps[SIM_MAX_THREADS / LANES];
static fiber scheduler;
static int current, votes_cast, votes_counted;
static sim_work *kernel;
static const void *arguments;

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is being declared
#define FOR_EACH_LANE(lane, mask) \
    for (unsigned rest = (mask), lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

void sim_abort(const char *format, ...) {
    va_list list;
    va_start(list, format);
    fprintf(stderr, "CUDA simulator, at block (%u,%u,%u), thread (%u,%u,%u): ", blockIdx.x,
            blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    vfprintf(stderr, format, list);
    fputc('\n', stderr);
    va_end(list);
    abort();
}

int sim_lane(void) { return current % LANES; }

void sim_yield(void) { fiber_switch(&threads[current].fiber, &scheduler); }

static void suspend(void) {
    warps[current / LANES].ready &= ~(1U << sim_lane());
    sim_yield();
}

int sim_barrier(bool predicate) {
    votes_cast += predicate;
    suspend();
    return votes_counted;
}

int64_t sim_exchange(sim_collective kind, unsigned mask, int64_t value, int source) {
    if (!(mask >> sim_lane() & 1))
        sim_abort("the mask %08x leaves out the calling lane", mask);
    thread *self = &threads[current];
    self->kind = kind;
    self->mask = mask;
    self->value = value;
    self->source = source;
    warps[current / LANES].exchanging |= 1U << sim_lane();
    suspend();
    return self->result;
}

static int64_t reduce(sim_collective kind, const thread *lanes, unsigned members) {
    int64_t total = kind == SIM_MIN ? INT64_MAX : kind == SIM_MAX ? INT64_MIN : -(kind == SIM_AND);
    FOR_EACH_LANE(lane, members) {
        int64_t value = lanes[lane].value;
        total = kind == SIM_BALLOT ? total | (int64_t)(value != 0) << lane
                : kind == SIM_ADD  ? total + value
                : kind == SIM_MIN  ? PXI_MIN(total, value)
                : kind == SIM_MAX  ? PXI_MAX(total, value)
                : kind == SIM_AND  ? total & value
                : kind == SIM_OR   ? total | value
                                   : total ^ value;
    }
    return total;
}

static int64_t matches(const thread *lanes, unsigned members, int64_t value) {
    unsigned same = 0;
    FOR_EACH_LANE(lane, members) { same |= (unsigned)(lanes[lane].value == value) << lane; }
    return same;
}

static void combine(sim_collective kind, thread *lanes, unsigned members) {
    const int64_t undefined = (int64_t)(SIM_POISON * 0x0101010101010101U);
    int64_t total = kind == SIM_SHUFFLE ? undefined : reduce(kind, lanes, members);
    FOR_EACH_LANE(lane, members) {
        thread *self = &lanes[lane];
        if (kind == SIM_SHUFFLE && members >> self->source & 1)
            self->result = lanes[self->source].value;
        else
            self->result = kind == SIM_MATCH ? matches(lanes, members, self->value) : total;
    }
}

/* Completes each exchange whose live members have all arrived. */
static void settle_exchanges(warp *group, thread *lanes) {
    for (unsigned open = group->exchanging; open;) {
        const thread *first = &lanes[__builtin_ctz(open)];
        unsigned members = 0;
        FOR_EACH_LANE(lane, open) {
            if (lanes[lane].mask == first->mask && lanes[lane].kind == first->kind)
                members |= 1U << lane;
        }
        open &= ~members;
        if (members == (first->mask & group->live)) {
            combine(first->kind, lanes, members);
            group->exchanging &= ~members;
            group->ready |= members;
        }
    }
}

static void thread_main(void) {
    for (;;) {
        kernel(arguments);
        warps[current / LANES].live &= ~(1U << sim_lane());
        suspend();
    }
}

/* Runs a warp until it stops at the barrier or ends; true if a lane only yielded. */
static bool run_warp(int index, bool backwards) {
    warp *group = &warps[index];
    while (group->ready) {
        for (int step = 0; step < LANES; step++) {
            current = index * LANES + (backwards ? LANES - 1 - step : step);
            if (group->ready >> sim_lane() & 1) {
                threadIdx = threads[current].index;
                fiber_switch(&scheduler, &threads[current].fiber);
            }
        }
        bool yielded = group->ready != 0;
        settle_exchanges(group, &threads[(size_t)index * LANES]);
        if (yielded)
            return true;
    }
    if (group->exchanging)
        sim_abort("in warp %d, lanes %08x wait for lanes that are at another call or barrier",
                  index, group->exchanging);
    return false;
}

static void run_block(int thread_count, bool backwards) {
    int count = PXI_CEIL_DIV(thread_count, LANES);
    for (int i = 0; i < count; i++)
        warps[i].live = ~0U >> PXI_MAX(0, (i + 1) * LANES - thread_count);
    for (bool live = true; live;) {
        votes_counted = votes_cast;
        votes_cast = 0;
        for (int i = 0; i < count; i++)
            warps[i].ready = warps[i].live;
        for (bool busy = true; busy;) {
            busy = false;
            for (int i = 0; i < count; i++)
                busy |= run_warp(backwards ? count - 1 - i : i, backwards);
        }
        live = false;
        for (int i = 0; i < count; i++)
            live |= warps[i].live != 0;
    }
}

/* shared.ld gathers the __shared__ variables here, with ASan's red zones between them. */
extern uint64_t sim_shared_begin[], sim_shared_end[];

__attribute__((no_sanitize("address", "undefined"))) static void poison_static_shared(void) {
    for (volatile uint64_t *word = sim_shared_begin; word != sim_shared_end; word++)
        *word = SIM_POISON * 0x0101010101010101U;
}

void sim_run_grid(dim3 blocks, dim3 block, size_t shared_bytes, sim_work *thread_body,
                  const void *closure) {
    static unsigned blocks_run;
    pthread_mutex_lock(&device_lock);
    gridDim = blocks;
    blockDim = block;
    kernel = thread_body;
    arguments = closure;
    unsigned count = block.x * block.y * block.z;
    for (unsigned i = 0; i < count; i++) {
        threads[i].index = (uint3){i % block.x, i / block.x % block.y, i / block.x / block.y};
        if (!fiber_exists(&threads[i].fiber) && !fiber_create(&threads[i].fiber, thread_main, i))
            sim_abort("out of memory for stacks");
    }
    if (posix_memalign(&sim_dynamic_shared, 128, shared_bytes))
        sim_abort("out of memory");
    poison_static_shared();
    for (blockIdx.z = 0; blockIdx.z < blocks.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < blocks.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++) {
                memset(sim_dynamic_shared, SIM_POISON, shared_bytes);
                /* A missing barrier shows in one order or the other. */
                run_block((int)count, __builtin_parity(blocks_run++));
            }
    free(sim_dynamic_shared);
    pthread_mutex_unlock(&device_lock);
}
