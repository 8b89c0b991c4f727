#include "common/script/sandbox/bytecode.h"

#include <assert.h>
#include <lua.h>

// From Lua's lundump.h, lobject.h, ldebug.h and lopcodes.h, which distributions do not install.
#define HEADER_BYTES 32 // with the chunk's count of upvalues
#define TAG_INTEGER LUA_TNUMBER
#define TAG_FLOAT (LUA_TNUMBER | 1 << 4)
#define LINE_IS_ABSOLUTE (-128)
#define RELATIVE_LINES_MAX 128 // in a row

enum {
    OP_LFALSESKIP = 6,
    OP_LOADTRUE = 7,
    OP_GETUPVAL = 9,
    OP_CLOSE = 54,
    OP_JMP = 56,
    OP_CALL = 68,
    OP_TAILCALL = 69,
    OP_TFORLOOP = 77,
};

#define OPCODE_MASK 0x7fU
#define REGISTER_SHIFT 7
#define REGISTER_MASK (0xffU << REGISTER_SHIFT)
#define JUMP_BY(count) (OP_JMP | (0xffffffU + (count)) << REGISTER_SHIFT)

typedef struct Instruction {
    uint32_t code;
    int line;
} Instruction;

typedef Array(Instruction) Instructions;

// Lua itself has just written the input, so it is trusted.
typedef struct Copy {
    const uint8_t *next;
    Bytes *out;
    const CallLines *calls;
    int function_count;
    bool patches_bugs;
} Copy;

// Seven bits to a byte, the highest first. The last byte has its top bit set.
static size_t read_size(Copy *copy)
{
    size_t size = 0;
    do
        size = size << 7 | (*copy->next & 0x7f);
    while (!(*copy->next++ & 0x80));
    return size;
}

static void put_size(Bytes *out, size_t size)
{
    for (int shift = 28; shift > 0; shift -= 7)
        if (size >> shift)
            array_push(out, (uint8_t)(size >> shift & 0x7f));
    array_push(out, (uint8_t)(size | 0x80));
}

static void copy_bytes(Copy *copy, size_t count)
{
    bytes_append(copy->out, copy->next, count);
    copy->next += count;
}

static size_t copy_size(Copy *copy)
{
    size_t size = read_size(copy);
    put_size(copy->out, size);
    return size;
}

static void copy_string(Copy *copy)
{
    size_t size = copy_size(copy); // its length plus 1, or 0 for none
    copy_bytes(copy, size ? size - 1 : 0);
}

static void copy_constant(Copy *copy)
{
    uint8_t tag = *copy->next;
    copy_bytes(copy, tag == TAG_INTEGER || tag == TAG_FLOAT ? 9 : 1);
    if ((tag & 0xf) == LUA_TSTRING)
        copy_string(copy);
}

// Each line is a difference from the one before, or else is in a second list.
static void read_lines(Copy *copy, int line, Instructions *code)
{
    size_t count = read_size(copy);
    assert(count == code->count);
    const int8_t *difference = (const int8_t *)copy->next;
    copy->next += count;
    read_size(copy);
    array_for_each (instruction, code) {
        if (*difference == LINE_IS_ABSOLUTE) {
            read_size(copy);
            line = (int)read_size(copy);
        } else {
            line += *difference;
        }
        instruction->line = line;
        difference++;
    }
}

static void put_lines(Bytes *out, int line, const Instructions *code)
{
    Bytes absolute = {0};
    size_t absolute_count = 0;
    int in_a_row = 0;
    put_size(out, code->count);
    for (size_t i = 0; i < code->count; i++) {
        int difference = code->items[i].line - line;
        line += difference;
        if (abs(difference) >= -LINE_IS_ABSOLUTE || in_a_row++ >= RELATIVE_LINES_MAX) {
            put_size(&absolute, i);
            put_size(&absolute, (size_t)line);
            absolute_count++;
            difference = LINE_IS_ABSOLUTE;
            in_a_row = 1;
        }
        array_push(out, (uint8_t)difference);
    }
    put_size(out, absolute_count);
    bytes_append(out, absolute.items, absolute.count);
    array_free(&absolute);
}

static bool has_opcode(const Instructions *code, size_t index, uint32_t opcode)
{
    return index < code->count && (code->items[index].code & OPCODE_MASK) == opcode;
}

static void set_call_lines(const CallLines *calls, int function, Instructions *code)
{
    size_t next = 0;
    for (size_t end = calls->count; next < end;) {
        size_t middle = (next + end) / 2;
        if (calls->items[middle].function < function)
            next = middle + 1;
        else
            end = middle;
    }
    for (size_t i = 0; i < code->count && next < calls->count; i++)
        if (has_opcode(code, i, OP_CALL) || has_opcode(code, i, OP_TAILCALL))
            code->items[i].line = calls->items[next++].line;
}

static void patch_bugs(Instructions *code)
{
    for (size_t i = 0; i < code->count; i++) {
        Instruction *at = &code->items[i];
        // The jump passes over the load of the table, which belongs after the key's.
        if (at->code == JUMP_BY(2) && has_opcode(code, i + 1, OP_GETUPVAL) &&
            has_opcode(code, i + 2, OP_LFALSESKIP) && has_opcode(code, i + 3, OP_LOADTRUE)) {
            Instruction load_table = at[1];
            at[0].code = JUMP_BY(1);
            at[1] = at[2];
            at[2] = at[3];
            at[3] = load_table;
        }
        // What follows the loop must close from the loop's own first register.
        if (has_opcode(code, i, OP_TFORLOOP) && has_opcode(code, i + 1, OP_CLOSE))
            at[1].code = OP_CLOSE | (at->code & REGISTER_MASK);
    }
}

// Its name and its range of instructions. Only in 5.4.4 does that take in the block's OP_CLOSE.
static void copy_local(Copy *copy, const Instructions *code)
{
    copy_string(copy);
    size_t start = copy_size(copy), end = read_size(copy);
    while (end > start && has_opcode(code, end - 1, OP_CLOSE))
        end--;
    put_size(copy->out, end);
}

static void copy_function(Copy *copy) // NOLINT(misc-no-recursion): Lua limits the nesting to 200
{
    int function = copy->function_count++;
    copy_string(copy); // the chunk's name
    int first_line = (int)copy_size(copy);
    copy_size(copy);     // the last line
    copy_bytes(copy, 3); // its parameters, whether it has `...`, and its registers

    Instructions code = {0};
    size_t count = copy_size(copy), code_offset = copy->out->count;
    for (size_t i = 0; i < count; i++) {
        array_push(&code, (Instruction){0});
        memcpy(&code.items[i].code, copy->next, sizeof(uint32_t));
        copy_bytes(copy, sizeof(uint32_t));
    }
    for (size_t left = copy_size(copy); left > 0; left--)
        copy_constant(copy);
    copy_bytes(copy, 3 * copy_size(copy)); // upvalues
    for (size_t left = copy_size(copy); left > 0; left--)
        copy_function(copy);

    read_lines(copy, first_line, &code);
    set_call_lines(copy->calls, function, &code);
    if (copy->patches_bugs)
        patch_bugs(&code);
    for (size_t i = 0; i < count; i++)
        memcpy(copy->out->items + code_offset + i * sizeof(uint32_t), &code.items[i].code,
               sizeof(uint32_t));
    put_lines(copy->out, first_line, &code);

    for (size_t left = copy_size(copy); left > 0; left--)
        copy_local(copy, &code);
    for (size_t left = copy_size(copy); left > 0; left--)
        copy_string(copy); // an upvalue's name
    array_free(&code);
}

void bytecode_normalize(Span dumped, const CallLines *calls, bool patches_bugs, Bytes *normalized)
{
    Copy copy = {dumped.data, normalized, calls, .patches_bugs = patches_bugs};
    copy_bytes(&copy, HEADER_BYTES);
    copy_function(&copy);
    assert(copy.next == dumped.data + dumped.size);
}
