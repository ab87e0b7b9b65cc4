/* Text made from the commands' tables, on standard output. Lists of commands end with NULL. */
#ifndef CLI_FRAME_HELP_H
#define CLI_FRAME_HELP_H

#include "frame/options.h"

void cli_print_overview(const cli_command *const *commands);
void cli_print_help(const cli_command *command);
void cli_print_manual(const cli_command *const *commands);
void cli_print_completion(const cli_command *const *commands);

#endif
