#include "common/script/sandbox/call_lines.h"

#include "common/script/sandbox/lexer.h"

// A bracket or a block that has yet to be closed.
typedef struct Nesting {
    int bracket; // or 0
    bool is_call, is_parameter_list;
    int line;     // where its expression starts
    int function; // that it is in
} Nesting;

typedef struct Scan {
    Lexer lexer;
    Lexeme previous;
    Array(Nesting) open;
    CallLines *calls;
    int function, function_count;
    int line;               // where the expression so far starts
    bool is_callable;       // what has just ended can be called or indexed
    bool is_declaring;      // among the names after `local` or `goto`
    bool awaits_parameters; // after `function`
} Scan;

static void add_call(Scan *scan)
{
    array_push(scan->calls, (CallLine){scan->function, (int)scan->calls->count, scan->line});
}

// To tell `{name = 1}` from `{name}`, Lua has read one token further before it notes the line.
static bool starts_table_field(const Scan *scan)
{
    int before = scan->previous.kind;
    return (before == '{' || before == ',' || before == ';') && scan->open.count > 0 &&
           scan->open.items[scan->open.count - 1].bracket == '{';
}

// Returns whether it can be called.
static bool read_name(Scan *scan, const Lexeme *name)
{
    if (scan->previous.kind == '.' || scan->previous.kind == ':')
        return true;
    Lexer ahead = scan->lexer;
    scan->line = starts_table_field(scan) ? lexer_next(&ahead).line : name->line;
    // A name that follows a complete declaration starts the next statement.
    scan->is_declaring &= scan->previous.kind != LEXEME_NAME && scan->previous.kind != '>';
    return !scan->is_declaring;
}

static void open_bracket(Scan *scan, const Lexeme *token)
{
    bool continues = scan->is_callable && !scan->awaits_parameters;
    array_push(&scan->open,
               (Nesting){token->kind, continues && token->kind != '[', scan->awaits_parameters,
                         continues ? scan->line : token->line, scan->function});
    scan->awaits_parameters = false;
}

// Returns whether what it ends can be called.
static bool close_nesting(Scan *scan)
{
    if (scan->open.count == 0)
        return false;
    Nesting closed = scan->open.items[--scan->open.count];
    scan->function = closed.function;
    scan->line = closed.line;
    if (closed.is_call)
        add_call(scan);
    return closed.is_call || closed.bracket == '[' ||
           (closed.bracket == '(' && !closed.is_parameter_list);
}

static void read_keyword(Scan *scan, const Lexeme *word)
{
    scan->is_declaring = lexeme_is(word, "local") || lexeme_is(word, "goto");
    scan->awaits_parameters = lexeme_is(word, "function");
    if (scan->awaits_parameters || lexeme_is(word, "do") || lexeme_is(word, "if"))
        array_push(&scan->open, (Nesting){.function = scan->function});
    else if (lexeme_is(word, "end"))
        close_nesting(scan);
    if (scan->awaits_parameters)
        scan->function = ++scan->function_count;
}

static void read_token(Scan *scan, const Lexeme *token)
{
    int kind = token->kind;
    bool is_callable = false;
    scan->is_declaring &= kind == LEXEME_NAME || kind == ',' || kind == '<' || kind == '>';
    if (kind == LEXEME_NAME) {
        is_callable = read_name(scan, token);
    } else if (kind == LEXEME_KEYWORD) {
        read_keyword(scan, token);
    } else if (kind == '(' || kind == '[' || kind == '{') {
        open_bracket(scan, token);
    } else if (kind == ')' || kind == ']' || kind == '}') {
        is_callable = close_nesting(scan);
    } else if (kind == LEXEME_STRING && scan->is_callable) {
        add_call(scan);
        is_callable = true;
    }
    scan->is_callable = is_callable;
    scan->previous = *token;
}

// Stops before the first token that ends at `end` or later.
static Scan scan_until(Span text, size_t end, CallLines *calls)
{
    Scan scan = {{text, 1}, .calls = calls};
    for (;;) {
        Lexeme token = lexer_next(&scan.lexer);
        if (token.kind == LEXEME_END || text.size - scan.lexer.rest.size >= end)
            return scan;
        read_token(&scan, &token);
    }
}

static int compare_calls(const void *left, const void *right)
{
    const CallLine *a = left, *b = right;
    return a->function != b->function ? a->function - b->function : a->order - b->order;
}

void call_lines_find(Span text, CallLines *calls)
{
    Scan scan = scan_until(text, SIZE_MAX, calls);
    array_free(&scan.open);
    if (calls->count > 1)
        qsort(calls->items, calls->count, sizeof *calls->items, compare_calls);
}

int call_lines_find_unclosed(Span text, size_t token_end)
{
    CallLines calls = {0};
    Scan scan = scan_until(text, token_end, &calls);
    Nesting innermost = scan.open.count ? scan.open.items[scan.open.count - 1] : (Nesting){0};
    array_free(&scan.open);
    array_free(&calls);
    return innermost.is_call ? innermost.line : 0;
}
