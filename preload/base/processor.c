#include "preload/base/processor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __x86_64__
static const int argument_registers[ARGUMENT_REGISTERS] = {REG_RDI, REG_RSI, REG_RDX,
                                                           REG_RCX, REG_R8,  REG_R9};

struct registers processor_registers(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    struct registers registers = {(void *)saved[REG_RIP],
                                  (void *)saved[REG_RSP],
                                  (int)saved[REG_RAX],
                                  {(void *)saved[REG_RBP], (void *)saved[REG_RBX],
                                   (void *)saved[REG_R12], (void *)saved[REG_R13],
                                   (void *)saved[REG_R14], (void *)saved[REG_R15]}};

    for (int index = 0; index < ARGUMENT_REGISTERS; index++)
        registers.arguments[index] = saved[argument_registers[index]];
    return registers;
}

void processor_clear_arguments(ucontext_t *context)
{
    for (int index = 0; index < ARGUMENT_REGISTERS; index++)
        context->uc_mcontext.gregs[argument_registers[index]] = 0;
}

void processor_resume_at(ucontext_t *context, const void *instruction)
{
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)instruction;
}

void processor_set_stepping(ucontext_t *context, bool is_stepping)
{
    const greg_t trap_flag = 0x100;
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];

    *flags = is_stepping ? *flags | trap_flag : *flags & ~trap_flag;
}
#else
struct registers processor_registers(__attribute__((unused)) const ucontext_t *context)
{
    abort();
}

void processor_clear_arguments(__attribute__((unused)) ucontext_t *context)
{
    abort();
}

void processor_resume_at(__attribute__((unused)) ucontext_t *context,
                         __attribute__((unused)) const void *instruction)
{
    abort();
}

void processor_set_stepping(__attribute__((unused)) ucontext_t *context,
                            __attribute__((unused)) bool is_stepping)
{
    abort();
}
#endif

const void *processor_instruction(__attribute__((unused)) const ucontext_t *context)
{
#if defined(__x86_64__)
    return (const void *)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return (const void *)context->uc_mcontext.pc;
#else
    return NULL;
#endif
}

bool processor_called_by_name(__attribute__((unused)) const void *return_address)
{
#if defined(__x86_64__)
    const unsigned char *end = return_address;
    /* A call with a displacement, whose high byte is a sign; or a call through the GOT. */
    return (end[-5] == 0xe8 && (end[-1] == 0x00 || end[-1] == 0xff)) ||
           (end[-6] == 0xff && end[-5] == 0x15);
#elif defined(__aarch64__)
    const uint32_t *end = return_address;
    /* BL. Through the GOT, it is a BLR with an ADRP shortly before it. */
    bool has_page = false;
    for (int back = 2; back <= 8; back++)
        has_page |= (end[-back] & 0x9f000000) == 0x90000000;
    return (end[-1] & 0xfc000000) == 0x94000000 || has_page;
#else
    return true;
#endif
}

bool processor_is_at_system_call(const struct registers *registers)
{
    return registers->instruction[0] == 0x0f && registers->instruction[1] == 0x05;
}

/* Through /proc, because mprotect would make the code writable for every thread. The file is opened
 * each time, so that a forked child changes its own code and not its parent's. */
bool code_patch(const void *address, const void *bytes, size_t size)
{
    int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);

    if (memory < 0)
        return false;
    bool is_written = pwrite(memory, bytes, size, (off_t)(uintptr_t)address) == (ssize_t)size;
    close(memory);
    return is_written;
}

bool memory_holds(intptr_t address, int value)
{
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    int found = 0;
    bool is_read = memory >= 0 && pread(memory, &found, sizeof found, address) == sizeof found;

    if (memory >= 0)
        close(memory);
    return is_read && found == value;
}
