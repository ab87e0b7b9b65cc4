/* Runs a job over a command's operands, and reports progress, errors, the summary and --json. */
#ifndef CLI_FRAME_PIPELINE_H
#define CLI_FRAME_PIPELINE_H

#include "frame/task.h"

typedef struct cli_job {
    /* Reads task->input and writes task->output. Called from several threads at once. */
    bool (*run)(cli_task *task);
    /* Of the outputs in a folder, such as ".dds". NULL keeps an input's extension if pictures can
     * be written with it, and otherwise gives ".png". */
    const char *extension;
    /* What a file named as OUTPUT may end in, such as ".dds .ktx2"; NULL allows anything. A name
     * without an extension, such as "-" or /dev/null, always passes. */
    const char *output_extensions;
    /* Which files in a folder are inputs, such as ".dds .ktx2"; NULL: every picture. */
    const char *input_extensions;
    /* One task gets all the inputs, folders expanded in name order, and writes one file. */
    bool combine;
    /* The output may be text, so "-" may be a terminal. */
    bool writes_text;
} cli_job;

/* For commands that write files. Operands are files, folders or "-"; returns the exit status. */
int cli_run_job(const cli_job *job, char *const *operands, size_t count);

/* For commands that answer a question: runs one task on the operands as they are, and prints its
 * record. Returns the exit status. */
int cli_run_query(bool (*run)(cli_task *task), char *const *operands, size_t count);

#endif
