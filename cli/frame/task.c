#include "frame/task.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A task that would take the total past the budget waits, unless it would run alone. */
#define MEMORY_BUDGET ((uint64_t)1 << 30)
#define LARGE_BLOCK ((uint64_t)16 << 20)
#define HUGE_PAGE ((size_t)2 << 20)

typedef struct cli_block {
    struct cli_block *next;
    void *data;
    size_t size;
    void (*release)(void *data, size_t size);
} cli_block;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    uint64_t held;
} memory = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};

bool cli_fail(cli_task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!task->error[0])
        vsnprintf(task->error, sizeof task->error, format, arguments);
    va_end(arguments);
    return false;
}

bool cli_fail_truncated(cli_task *task, const char *format_name) {
    return cli_fail(task, "the %s file is truncated", format_name);
}

void cli_warn(cli_task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (task->warning_count < (int)CLI_COUNT(task->warnings))
        vsnprintf(task->warnings[task->warning_count++], sizeof task->warnings[0], format,
                  arguments);
    va_end(arguments);
}

/* Only a task that holds nothing waits, so the others always finish. A block stays counted until
 * the task ends, which covers the copies that follow it. */
void cli_expect(cli_task *task, uint64_t size) {
    if (size < LARGE_BLOCK)
        return;
    pthread_mutex_lock(&memory.lock);
    while (!task->bytes_held && memory.held && memory.held + size > MEMORY_BUDGET)
        pthread_cond_wait(&memory.freed, &memory.lock);
    memory.held += size;
    task->bytes_held += size;
    pthread_mutex_unlock(&memory.lock);
}

static void release_heap(void *data, size_t size) {
    (void)size;
    free(data);
}

bool cli_adopt(cli_task *task, void *data, size_t size, void (*release)(void *data, size_t size)) {
    cli_block *block = malloc(sizeof *block);
    if (!block) {
        release(data, size);
        return cli_fail(task, "out of memory");
    }
    *block = (cli_block){task->blocks, data, size, release};
    task->blocks = block;
    return true;
}

static void release_buffer(void *data, size_t size) {
    pxk_buffer_free(&(pxk_buffer){.data = data, .capacity = size, .owned = 1});
}

bool cli_adopt_buffer(cli_task *task, const pxk_buffer *buffer) {
    return !buffer->owned || cli_adopt(task, buffer->data, buffer->capacity, release_buffer);
}

/* Filling a large image page by page takes longer than encoding it. */
static void ask_for_huge_pages(uint8_t *data, size_t size) {
    size_t skipped = -(uintptr_t)data % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise(data + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *cli_alloc(cli_task *task, uint64_t size) {
    void *data = size < PTRDIFF_MAX ? malloc(CLI_MAX(size, 1)) : NULL;
    if (!data) {
        cli_fail(task, "out of memory (%.0f MB wanted)", (double)size / 1e6);
        return NULL;
    }
    ask_for_huge_pages(data, size);
    cli_expect(task, size);
    return cli_adopt(task, data, size, release_heap) ? data : NULL;
}

void *cli_copy(cli_task *task, const void *data, size_t size) {
    void *copy = cli_alloc(task, size);
    return copy ? memcpy(copy, data, size) : NULL;
}

static void release_block(cli_block **link) {
    cli_block *block = *link;
    *link = block->next;
    block->release(block->data, block->size);
    free(block);
}

void cli_free(cli_task *task, const void *data) {
    cli_block **link = &task->blocks;
    while (*link && (*link)->data != data)
        link = &(*link)->next;
    if (*link)
        release_block(link);
}

void cli_task_end(cli_task *task) {
    while (task->blocks)
        release_block(&task->blocks);
    cli_record_free(&task->record);
    pthread_mutex_lock(&memory.lock);
    memory.held -= task->bytes_held;
    task->bytes_held = 0;
    pthread_cond_broadcast(&memory.freed);
    pthread_mutex_unlock(&memory.lock);
}

void cli_complain(const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "pixkiln: %s\n", cli_printable(line));
}

void *cli_must(void *pointer) {
    if (!pointer) {
        cli_complain("out of memory");
        exit(CLI_EXIT_FAILED);
    }
    return pointer;
}
