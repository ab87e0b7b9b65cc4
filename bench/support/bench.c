#include "support/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MIN_RUNS = 7, MAX_RUNS = 201 };
#define ENOUGH_SECONDS 0.1

static const char *filter = "";

void bench_begin(int argc, char **argv, const char *title) {
    filter = argc > 1 ? argv[1] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("\n%s\n%-44s %10s  %-18s %10s %8s %8s\n", title, "case", "ours, ms", "peer", "ms",
           "ratio", "target");
}

bool bench_wanted(const char *name) { return strstr(name, filter) != NULL; }

void bench_check(pxk_context *context, pxk_status status) {
    if (status != PXK_OK) {
        fprintf(stderr, "%s\n", context ? pxk_error_message(context) : pxk_status_string(status));
        exit(1);
    }
}

pxk_context *bench_context(pxk_device device, int threads, const char *isa) {
    if (isa)
        setenv("PIXKILN_ISA", isa, 1);
    pxk_context *context;
    pxk_context_options options = PXK_CONTEXT_OPTIONS(.device = device, .threads = threads);
    bench_check(NULL, pxk_context_create(&options, &context));
    if (!isa)
        return context;
    unsetenv("PIXKILN_ISA");
    pxk_context_info info = PXK_CONTEXT_INFO();
    pxk_context_get_info(context, &info);
    if (strcmp(info.isa, isa) == 0)
        return context;
    pxk_context_destroy(context);
    return NULL;
}

double bench_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double bench_ms(void (*run)(void *job), void *job) {
    double times[MAX_RUNS], total = 0;
    size_t runs = 0;
    run(job);
    for (; runs < MIN_RUNS || (runs < MAX_RUNS && total < ENOUGH_SECONDS); runs++) {
        double start = bench_now();
        run(job);
        total += times[runs] = bench_now() - start;
    }
    qsort(times, runs, sizeof *times, ascending);
    return 1e3 * times[runs / 2];
}

static void print_verdict(double value, double target) {
    if (target != 0)
        printf(" %8.2f  %s", target, value >= target ? "met" : "MISSED");
    printf("\n");
}

void bench_report(const char *name, double ours_ms, const char *peer, double peer_ms,
                  double target) {
    printf("%-44s %10.3f  %-18s %10.3f %8.2f", name, ours_ms, peer, peer_ms, peer_ms / ours_ms);
    print_verdict(peer_ms / ours_ms, target);
}

void bench_report_figure(const char *name, double value, const char *unit, double target) {
    printf("%-44s %10.3f  %-38s", name, value, unit);
    print_verdict(value, target);
}
