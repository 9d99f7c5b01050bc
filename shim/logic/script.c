#include "shim/logic/script.h"

#include "shim/logic/programs.h"

/* What a script says anywhere in its text. A trap's action and its signals may be lines apart. */
typedef struct {
    bool kills_group, traps, names_exit, names_term, resets_term;
} Signs;

/* Empty at the end of the line, or at a comment. */
static Word token_between(Word *line, const char *separators)
{
    const Word token = word_token(line, separators);
    return token.length > 0 && token.bytes[0] == '#' ? word_of("") : token;
}

/* Quotes are seen through, since they hold commands too. */
static Word next_token(Word *line)
{
    return token_between(line, " \t;&|()\"'");
}

bool script_execs_pid1(Word script)
{
    while (script.length > 0) {
        Word line = word_split(&script, '\n');
        bool after_exec = false;
        for (Word token; (token = next_token(&line)).length > 0;) {
            if (after_exec && programs_must_be_pid1(token))
                return true;
            after_exec = after_exec || word_equals(token, "exec");
        }
    }
    return false;
}

/* Takes the options and the first target of `kill` from the line. */
static bool targets_own_group(Word *line)
{
    for (Word token; (token = next_token(line)).length > 0;) {
        if (word_equals(token, "-0"))
            return false;
        if (word_equals(token, "0") || word_equals(token, "-$$"))
            return true;
        if (word_equals(token, "-s"))
            next_token(line);
        else if (token.bytes[0] != '-')
            return false;
    }
    return false;
}

static void read_signs(Signs *signs, Word line)
{
    bool in_trap = false;
    bool in_reset = false;
    for (Word token; (token = next_token(&line)).length > 0;) {
        word_skip(&token, "SIG");
        if (word_equals(token, "kill")) {
            signs->kills_group |= targets_own_group(&line);
            in_reset = false;
        } else if (word_equals(token, "trap")) {
            Word ahead = line;
            signs->traps = in_trap = true;
            in_reset = word_equals(next_token(&ahead), "-");
        } else if (word_equals(token, "EXIT") || (in_trap && word_equals(token, "0"))) {
            signs->names_exit = true;
        } else if (word_equals(token, "TERM") || (in_trap && word_equals(token, "15"))) {
            signs->names_term = true;
            signs->resets_term |= in_reset;
        }
    }
}

bool script_kills_itself(Word script, bool run_by_bash)
{
    Word shebang = script;
    const bool is_bash =
        run_by_bash || (word_skip(&shebang, "#!") && word_contains(word_split(&shebang, '\n'), "bash"));
    Signs signs = {0};
    while (script.length > 0)
        read_signs(&signs, word_split(&script, '\n'));
    if (!signs.kills_group || !signs.traps)
        return signs.kills_group;
    /* A trap on a signal alone is not run by a script that ends by itself. For the sake of a trap on EXIT
     * bash catches SIGTERM, and then exits with 143 even as PID 1. */
    return signs.names_exit && (signs.resets_term || (!signs.names_term && !is_bash));
}

static Word last_command(Word script)
{
    Word name = {script.bytes, 0};
    for (Word list; (list = word_token(&script, ";\n")).length > 0;) {
        bool is_name = true;
        for (Word token; (token = token_between(&list, " \t\"'")).length > 0;) {
            if (is_name)
                name = token;
            is_name = word_equals(token, "&&") || word_equals(token, "exec");
        }
    }
    return name;
}

Word script_run_by_shell(const char *const *arguments)
{
    for (bool is_value = false; *arguments; arguments++) {
        const Word argument = word_of(*arguments);
        const bool is_option = **arguments == '-' || **arguments == '+';
        if (!is_option && !is_value)
            return last_command(argument);
        /* As in `-euo pipefail` */
        is_value = is_option && argument.bytes[argument.length - 1] == 'o';
    }
    return word_of("");
}
