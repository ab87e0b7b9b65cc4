/* Stacks to switch between. swapcontext makes a system call each time, so x86-64 has its own. */
#ifndef TESTS_SIMULATOR_FIBER_H
#define TESTS_SIMULATOR_FIBER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { FIBER_STACK_BYTES = 1 << 20, FIBER_GUARD_BYTES = 1 << 16 };

typedef struct fiber {
    void *top;
#ifndef __x86_64__
    ucontext_t context;
#endif
} fiber;

#ifdef __x86_64__

void fiber_switch(fiber *from, fiber *to);
__asm__(".pushsection .text\nfiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "pop %rax; jmp *%rax\n.popsection");

static inline void fiber_prepare(fiber *self, void (*entry)(void), char *stack, size_t bytes) {
    /* Six zero registers, the entry point, and a null return address for it. */
    void (**slots)(void) = (void (**)(void))(stack + bytes) - 8;
    slots[6] = entry;
    self->top = slots;
}

#else

static inline void fiber_switch(fiber *from, fiber *to) {
    swapcontext(&from->context, &to->context);
}

static inline void fiber_prepare(fiber *self, void (*entry)(void), char *stack, size_t bytes) {
    getcontext(&self->context);
    self->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    makecontext(&self->context, entry, 0);
    self->top = stack + bytes;
}

#endif

static inline bool fiber_exists(const fiber *self) { return self->top != NULL; }

/* `entry` never returns. `serial` staggers the stacks over the cache's sets. */
static inline bool fiber_create(fiber *self, void (*entry)(void), size_t serial) {
    char *stack = mmap(NULL, FIBER_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, FIBER_GUARD_BYTES, PROT_NONE))
        return false;
    fiber_prepare(self, entry, stack, FIBER_STACK_BYTES - serial % 256 * 320);
    return true;
}

#endif
