/* Subcommands and their options are tables, from which parsing, --help, the manual page and shell
 * completion all follow. An option stores into a static variable that holds its default:
 *
 *     {"quality", 'q', "N", "1-100 (default 75)", CLI_INT(&settings.quality, 1, 100)},
 *     {"strip", 0, NULL, "drop Exif and ICC", CLI_FLAG(&settings.strip)},
 */
#ifndef CLI_FRAME_OPTIONS_H
#define CLI_FRAME_OPTIONS_H

#include "frame/task.h"

typedef struct cli_choice {
    const char *name; /* matched without regard to case or colons; NULL ends a list */
    int32_t value;    /* a name with the value of the one before it is an unlisted alias */
} cli_choice;

typedef struct cli_color {
    uint8_t rgba[4];
} cli_color;

/* "640x480"; "640x", "640" or "x480", where the other side is 0; "50%", where `scale` is 0.5. */
typedef struct cli_size {
    int64_t width, height;
    double scale;
} cli_size;

typedef struct cli_option cli_option;

/* Stores the value and returns NULL, or returns what was expected, such as "a number". */
typedef const char *cli_parser(const cli_option *option, const char *text);

struct cli_option {
    const char *name;  /* without the dashes; NULL ends a table */
    char letter;       /* 0 for none */
    const char *value; /* its name in --help, NULL for a flag; completion offers files for a path */
    const char *help;  /* --help lists the choices by itself */
    cli_parser *parse;
    void *target;
    double min, max;
    const cli_choice *choices;
    bool required;
};

cli_parser cli_parse_flag, cli_parse_string, cli_parse_path, cli_parse_int, cli_parse_number,
    cli_parse_numbers, cli_parse_fraction, cli_parse_amount, cli_parse_choice, cli_parse_color,
    cli_parse_size;

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define CLI_VALUE(parser, type, pointer) \
    .parse = (parser), .target = _Generic((pointer), type * : (pointer))
// NOLINTEND(bugprone-macro-parentheses)
#define CLI_FLAG(pointer) CLI_VALUE(cli_parse_flag, bool, pointer)
#define CLI_STRING(pointer) CLI_VALUE(cli_parse_string, const char *, pointer)
#define CLI_PATH(pointer) CLI_VALUE(cli_parse_path, const char *, pointer)
#define CLI_INT(pointer, low, high) \
    CLI_VALUE(cli_parse_int, int32_t, pointer), .min = (low), .max = (high)
#define CLI_NUMBER(pointer, low, high) \
    CLI_VALUE(cli_parse_number, double, pointer), .min = (low), .max = (high)
/* Exactly `count` numbers, separated by commas, semicolons or spaces. */
#define CLI_NUMBERS(array, count) CLI_VALUE(cli_parse_numbers, double, array), .max = (count)
/* 0 to 1, as "0.05" or "5%". */
#define CLI_FRACTION(pointer) CLI_VALUE(cli_parse_fraction, double, pointer)
/* A positive count of bytes or pixels: "120000", "120K", "1.5M", "64KiB", "2^30". */
#define CLI_AMOUNT(pointer) CLI_VALUE(cli_parse_amount, int64_t, pointer)
/* Into an int32_t or an enum. */
#define CLI_CHOICE(pointer, list) .parse = cli_parse_choice, .target = (pointer), .choices = (list)
#define CLI_COLOR(pointer) CLI_VALUE(cli_parse_color, cli_color, pointer)
#define CLI_SIZE(pointer) CLI_VALUE(cli_parse_size, cli_size, pointer)

typedef struct cli_example {
    const char *command; /* the whole line; NULL ends a list */
    const char *purpose;
} cli_example;

typedef struct cli_command {
    const char *name;
    const char *summary;     /* a few words for the list of commands */
    const char *usage;       /* what follows "pixkiln NAME" */
    const char *description; /* sentences, wrapped when printed; '\n' starts a paragraph */
    const cli_option *options;
    const cli_example *examples;
    bool writes_files;                               /* takes -o, --in-place and --skip-existing */
    int (*run)(char *const *operands, size_t count); /* returns the exit status */
} cli_command;

/* The options that commands share. Like all settings, constant once the command runs. */
typedef struct cli_common_settings {
    pxk_device device;
    int32_t threads; /* 0: all cores */
    int64_t max_pixels;
    bool json, quiet, help;
    const char *output;
    bool in_place, skip_existing;
} cli_common_settings;
extern cli_common_settings cli_common;

/* Whether the command line had the option with this long name. */
bool cli_given(const char *name);

/* Prints the complaint and where to find help, and returns CLI_EXIT_USAGE. */
int cli_usage_error(const char *format, ...) CLI_PRINTF(1);

/* The first name that has `value`, or NULL. */
const char *cli_choice_name(const cli_choice *choices, int32_t value);

/* The listed names with `separator` between them, valid until the next call. */
const char *cli_choice_list(const cli_choice *choices, const char *separator);

enum { CLI_MAX_OPTIONS = 64 };

/* The command's own options among the shared ones, in the order of --help. Returns the count. */
size_t cli_all_options(const cli_command *command, const cli_option *all[CLI_MAX_OPTIONS]);

/* Parses the arguments, of which the first is the command's name, and runs it. */
int cli_run_command(const cli_command *command, int argc, char **argv);

#endif
