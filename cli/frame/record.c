#include "frame/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "frame/task.h"

char *cli_printable(char *text) {
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F)
            *c = '?';
    return text;
}

/* The length of the well-formed UTF-8 sequence at `text` (RFC 3629), or 0. */
static int utf8_length(const uint8_t *text) {
    uint8_t lead = text[0];
    if (lead < 0x80)
        return 1;
    int length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < length; i++, low = 0x80, high = 0xBF)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

static void write_json_string(FILE *stream, const char *string) {
    fputc('"', stream);
    for (const uint8_t *c = (const uint8_t *)string; *c;) {
        int length = utf8_length(c);
        if (!length || *c < ' ')
            fprintf(stream, "\\u%04x", length ? *c : 0xFFFD);
        else if (*c == '"' || *c == '\\')
            fprintf(stream, "\\%c", *c);
        else
            fwrite(c, 1, (size_t)length, stream);
        c += CLI_MAX(length, 1);
    }
    fputc('"', stream);
}

static FILE *begin_member(cli_record *record, const char *key) {
    if (!record->stream)
        record->stream = cli_must(open_memstream(&record->text, &record->size));
    FILE *stream = record->stream;
    if (record->json) {
        fputs(record->needs_comma ? ", " : "", stream);
        if (key)
            fprintf(stream, "\"%s\": ", key);
    } else {
        fprintf(stream, "%*s", 2 * record->depth, "");
        for (const char *c = key; c && *c; c++)
            fputc(*c == '_' ? ' ' : *c, stream);
        fputc(key ? ':' : '-', stream);
    }
    record->needs_comma = true;
    return stream;
}

static void put_literal(cli_record *record, const char *key, const char *literal) {
    fprintf(begin_member(record, key), record->json ? "%s" : " %s\n", literal);
}

void cli_put_string(cli_record *record, const char *key, const char *value) {
    if (record->json) {
        write_json_string(begin_member(record, key), value);
        return;
    }
    char *copy = cli_must(strdup(value));
    put_literal(record, key, cli_printable(copy));
    free(copy);
}

void cli_put_int(cli_record *record, const char *key, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    put_literal(record, key, digits);
}

void cli_put_bool(cli_record *record, const char *key, bool value) {
    static const char *const words[2][2] = {{"no", "yes"}, {"false", "true"}};
    put_literal(record, key, words[record->json][value]);
}

void cli_put_number(cli_record *record, const char *key, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", record->json ? 10 : 6, value);
    put_literal(record, key, record->json && !isfinite(value) ? "null" : digits);
}

static void put_group(cli_record *record, const char *key, const char brackets[2]) {
    fputc(record->json ? brackets[0] : '\n', begin_member(record, key));
    record->closers[record->depth++] = brackets[1];
    record->needs_comma = false;
}

void cli_put_object(cli_record *record, const char *key) { put_group(record, key, "{}"); }

void cli_put_list(cli_record *record, const char *key) { put_group(record, key, "[]"); }

void cli_put_end(cli_record *record) {
    record->depth--;
    record->needs_comma = true;
    if (record->json)
        fputc(record->closers[record->depth], record->stream);
}

const char *cli_record_text(cli_record *record) {
    while (record->depth)
        cli_put_end(record);
    if (!record->stream)
        return "";
    fflush(record->stream);
    return record->text;
}

void cli_record_free(cli_record *record) {
    if (record->stream)
        fclose(record->stream);
    free(record->text);
    *record = (cli_record){.json = record->json};
}
