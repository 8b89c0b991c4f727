#include "common/config/completion.h"

#include "common/base/text.h"

void completion_offer(const char *typed, const char *candidate, const char *description)
{
    if (strncmp(candidate, typed, strlen(typed)) == 0)
        printf("%s\t%s\n", candidate, description);
}

static void offer_choices(const Option *option, const char *previous, const char *typed)
{
    for (const char *const *choice = option->choices; choice && *choice; choice++) {
        char joined[128];
        TEXT_FORMAT(joined, "%s=%s", option->name, *choice);
        if (text_equal(previous, option->name))
            completion_offer(typed, *choice, "");
        else if (strchr(typed, '='))
            completion_offer(typed, joined, "");
    }
}

void completion_print(const Option *const *tables, int count, char *const *words)
{
    const char *typed = count > 0 ? words[count - 1] : "";
    const char *previous = count > 1 ? words[count - 2] : "";
    for (; *tables; tables++)
        for (const Option *option = *tables; option->name; option++) {
            offer_choices(option, previous, typed);
            if (option->complete && text_equal(previous, option->name))
                option->complete(count, words);
            if (typed[0] == '-')
                completion_offer(typed, option->name, option->help);
        }
    if (typed[0] == '-')
        completion_offer(typed, "--help", "show the usage and an example");
}
