/* Whole processes, from start to exit, against cjpeg. PIXKILN_CLI names another program to time. */
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bench.h"

enum { FOLDER_FILES = 240 };
#define ALLOWED_EXTRA_MS 2.0

static void require(bool succeeded, const char *what) {
    if (!succeeded) {
        fprintf(stderr, "bench_cli: %s failed\n", what);
        exit(1);
    }
}

static void run_program(void *job) {
    char **words = job;
    pid_t child;
    int status;
    require(posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0 &&
                waitpid(child, &status, 0) == child && status == 0,
            words[0]);
}

static void write_ppm(const char *path, owned_image picture) {
    const pxk_image *image = &picture.view;
    FILE *file = fopen(path, "wb");
    require(file, path);
    fprintf(file, "P6\n%" PRId64 " %" PRId64 "\n255\n", image->width, image->height);
    require(fwrite(image->data[0], pxk_image_size(image), 1, file) && fclose(file) == 0, path);
    image_free(&picture);
}

static void time_file(char *program, const char *name, owned_image picture, bool has_target) {
    write_ppm("in.ppm", picture);
    double ours = bench_ms(
        run_program, (char *[]){program, "jpeg", "in.ppm", "-o", "ours.jpg", "--quiet", NULL});
    double peer =
        bench_ms(run_program, (char *[]){"cjpeg", "-outfile", "peer.jpg", "in.ppm", NULL});
    run_program((char *[]){"cmp", "ours.jpg", "peer.jpg", NULL});
    bench_report(name, ours, "cjpeg", peer, has_target ? peer / (peer + ALLOWED_EXTRA_MS) : 0);
}

static void time_folder(char *program, const char *name) {
    require(mkdir("in", 0777) == 0, "mkdir");
    char path[32], first[32];
    for (int i = 0; i < FOLDER_FILES; i++) {
        snprintf(path, sizeof path, "in/%d.ppm", i);
        snprintf(first, sizeof first, "in/%d.ppm", i % KODAK_COUNT);
        if (i < KODAK_COUNT)
            write_ppm(path, corpus_kodak(i, PXK_LAYOUT_RGB));
        else
            require(link(first, path) == 0, "link");
    }
    char parallel[] = "ls in | xargs -P $(nproc) -I {} cjpeg -outfile out/{}.jpg in/{}";
    double ours =
        bench_ms(run_program, (char *[]){program, "jpeg", "in", "-o", "out", "--quiet", NULL});
    double peer = bench_ms(run_program, (char *[]){"sh", "-c", parallel, NULL});
    bench_report(name, ours, "cjpeg, xargs -P", peer, 0);
}

int main(int argc, char **argv) {
    bench_begin(argc, argv, "The command, whole process");
    if (!corpus_present()) {
        puts("skipped: no test data at PIXKILN_CORPUS");
        return 0;
    }
    char *program = realpath(getenv("PIXKILN_CLI") ? getenv("PIXKILN_CLI") : BUILT_CLI, NULL);
    char *corpus = realpath(corpus_path(""), NULL), scratch[] = "/tmp/pixkiln-bench-XXXXXX";
    require(program && corpus && setenv("PIXKILN_CORPUS", corpus, 1) == 0, "finding the command");
    require(mkdtemp(scratch) && chdir(scratch) == 0, "making a folder");

    const char *name;
    if (bench_wanted(name = "cli, one 768x512 PPM"))
        time_file(program, name, corpus_kodak(0, PXK_LAYOUT_RGB), true);
    if (bench_wanted(name = "cli, one 8K PPM"))
        time_file(program, name, corpus_mosaic(7680, 4320, PXK_LAYOUT_RGB), false);
    if (bench_wanted(name = "cli, a folder of 240 768x512 PPMs"))
        time_folder(program, name);

    run_program((char *[]){"rm", "-r", scratch, NULL});
    free(program);
    free(corpus);
    return 0;
}
