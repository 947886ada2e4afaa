#include "preload/stacks/python_frames.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#include "inject/decide.h"
#include "preload/base/ledger_writer.h"
#include "preload/base/word_table.h"
#include "preload/stacks/python_layout.h"

static struct {
    const struct python_layout *layout;
    const void *code_type;
    const void *type_of_types;
    size_t type_offset; /* in any object */
    long file_offset;   /* these two are in a code object */
    long name_offset;
    int (*is_initialized)(void);
    const void *(*this_thread)(void);
    int (*line_of_frame)(const void *frame);
    int (*line_of_offset)(const void *code, int offset);
    long (*length_of)(const void *string);
    uint32_t (*character_at)(const void *string, long index);
} python;

struct function {
    struct word_entry
        key; /* a code object's address alone may be reused, so its names are in it too */
    const char *file;
    const char *name;
    uint32_t file_slot; /* texts in the ledger; 0 until a frame needs them */
    uint32_t name_slot;
    bool is_of_runner;
    bool is_of_interpreter;
    struct script_frame *lines;
};

static const char *field(const void *object, long offset)
{
    return *(const char *const *)((const char *)object + offset);
}

static const struct python_layout *layout_for(const char *version)
{
    long minor = strncmp(version, "3.", 2) == 0 ? strtol(version + 2, NULL, 10) : 0;

    for (size_t index = 0; minor >= FIRST_PYTHON && index < COUNT_OF(python_layouts); index++) {
        if (minor <= python_layouts[index].last_version)
            return &python_layouts[index];
    }
    return NULL;
}

static void *find(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);

    dlerror(); /* or else the program's own dlerror would report our lookup */
    return symbol;
}

/* An object's header is longer in a free-threaded build. The type of code objects says the rest. */
static bool learn_code_objects(void)
{
    enum {
        LONGEST_HEADER = 64
    };
    python.type_of_types = find("PyType_Type");
    while (field(python.code_type, (long)python.type_offset) != python.type_of_types) {
        if ((python.type_offset += sizeof(void *)) > LONGEST_HEADER)
            return false;
    }
    const struct python_member *member =
        (const void *)field(python.code_type, (long)python.type_offset + TYPE_TO_MEMBERS);
    for (; member && member->name; member++) {
        if (strcmp(member->name, "co_filename") == 0)
            python.file_offset = member->offset;
        if (strcmp(member->name, "co_name") == 0)
            python.name_offset = member->offset;
    }
    return python.file_offset && python.name_offset;
}

void python_start(void)
{
    const char *(*version)(void) = find("Py_GetVersion");

    if (!version)
        return;
    python.layout = layout_for(version());
    python.code_type = find("PyCode_Type");
    python.is_initialized = find("Py_IsInitialized");
    python.this_thread = find("PyGILState_GetThisThreadState");
    python.line_of_offset = find("PyCode_Addr2Line");
    python.length_of = find("PyUnicode_GetLength");
    python.character_at = find("PyUnicode_ReadChar");
    python.line_of_frame = find("PyUnstable_InterpreterFrame_GetLine");
    if (!python.line_of_frame)
        python.line_of_frame = find("PyFrame_GetLineNumber");
    const struct module *module = module_of_code(python.this_thread);
    if (python.layout && python.code_type && module && learn_code_objects())
        ledger.header->interpreter = module->number;
    else
        ledger.header->flags |= LEDGER_UNKNOWN_PYTHON;
}

bool module_runs_python(const struct module *module)
{
    return module && module->number == ledger.header->interpreter;
}

struct python_types python_types(void)
{
    return (struct python_types){python.type_of_types, python.type_offset};
}

/* Returns how many bytes it wrote. Python hides a file name's stray bytes in surrogates. */
static size_t encode_utf8(uint32_t character, char *out)
{
    static const unsigned char first_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    size_t size = is_byte ? 1 : 2 + (size_t)(character >= 0x800) + (size_t)(character >= 0x10000);

    for (size_t index = size - 1; index > 0; index--, character >>= 6)
        out[index] = (char)(0x80 | (character & 0x3f));
    out[0] = (char)(first_bits[size] | character);
    return size;
}

static const char *copy_of(const void *string)
{
    enum {
        LONGEST_CHARACTER = 4
    };
    static char text[PATH_MAX];
    size_t size = 0;

    for (long index = 0; index < python.length_of(string) && size + LONGEST_CHARACTER < sizeof text;
         index++)
        size += encode_utf8(python.character_at(string, index), text + size);
    return memcpy(arena_alloc(size + 1), text, size);
}

static bool is_of_runner(const char *file)
{
    static const char *const parts[] = {"/_pytest/", "/pluggy/", "/unittest/case.py", "/runpy.py",
                                        "<frozen runpy>"};

    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        if (strstr(file, parts[index]))
            return true;
    }
    return false;
}

static struct function *function_of(const void *code)
{
    const void *file = field(code, python.file_offset);
    const void *name = field(code, python.name_offset);
    static struct word_table functions;
    uint64_t key =
        mix_bits(mix_bits(mix_bits((uintptr_t)code) + (uintptr_t)file) + (uintptr_t)name);
    struct function *function = word_table_get(&functions, key, sizeof *function);

    if (function->name)
        return function;
    function->file = copy_of(file);
    function->name = copy_of(name);
    function->is_of_runner = is_of_runner(function->file);
    function->is_of_interpreter = strncmp(function->file, "<frozen ", strlen("<frozen ")) == 0 ||
                                  strcmp(function->name, "<interpreter trampoline>") == 0 ||
                                  strcmp(function->file, "__init__") == 0;
    return function;
}

static const struct script_frame *frame_in(struct function *function, uint32_t line)
{
    struct script_frame *frame;

    LL_SEARCH_SCALAR(function->lines, frame, line, line);
    if (frame)
        return frame;
    if (!function->lines) {
        function->file_slot = ledger_add_text(function->file);
        function->name_slot = ledger_add_text(function->name);
    }
    struct ledger_event record = {.script = {function->file_slot, function->name_slot, line}};
    frame = arena_alloc(sizeof *frame);
    *frame = (struct script_frame){ledger_add_event(RECORD_SCRIPT_FRAME, &record), line,
                                   function->name, function->file};
    LL_PREPEND(function->lines, frame);
    return frame;
}

static int line_of(const void *frame, const char *code)
{
    if (python.layout->instruction == NO_FIELD)
        return python.line_of_frame(frame);
    /* The instructions follow the fixed part of the code object. */
    size_t size = (size_t)field(python.code_type, (long)python.type_offset + TYPE_TO_BASIC_SIZE);
    return python.line_of_offset(code,
                                 (int)(field(frame, python.layout->instruction) - code - size));
}

unsigned python_frames(const void **frames, unsigned most)
{
    const uintptr_t tag_bits = 3; /* from 3.14, a frame's pointer to its code has them */
    const struct python_layout *layout = python.layout;
    const void *thread = python.is_initialized() ? python.this_thread() : NULL;
    const void *frame = thread ? field(thread, layout->in_thread) : NULL;
    unsigned count = 0;

    if (frame && layout->in_c_frame != NO_FIELD)
        frame = field(frame, layout->in_c_frame);
    for (; frame && count < most; frame = field(frame, layout->caller)) {
        const char *code = (const char *)((uintptr_t)field(frame, layout->code) & ~tag_bits);
        if (!code || field(code, (long)python.type_offset) != python.code_type)
            continue;
        struct function *function = function_of(code);
        if (function->is_of_runner && count > 0)
            break;
        int line = function->is_of_interpreter ? 0 : line_of(frame, code);
        if (line > 0)
            frames[count++] = frame_in(function, (uint32_t)line);
    }
    return count;
}
