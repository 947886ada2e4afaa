/* Lets a unit test in C or C++ talk to commfault's shim. No library is needed at link time. Without
 * the shim, each function does nothing and returns 0. See test-suites.md in the manual. */
#ifndef COMMFAULT_H
#define COMMFAULT_H

#ifdef __cplusplus
extern "C" {
#endif

/* What follows, up to commfault_begin, is not meant to be used directly. The numbers never change.
 */
enum commfault_request {
    COMMFAULT_BEGIN = 1,
    COMMFAULT_INJECT = 2,
    COMMFAULT_FAIL = 3,
    COMMFAULT_END = 4
};

/* In a program that is not position-independent, the linker would settle that a weak function is
 * absent. Its address has to come from the global offset table, which the loader fills. */
#if defined(__GNUC__) && !defined(__clang__)
__attribute__((noplt))
#endif
__attribute__((weak, visibility("default"))) int
commfault_serve(int request, const char *text);

static __inline__ int commfault_ask(int request, const char *text)
{
    int (*serve)(int, const char *);

#if defined(__clang__) && defined(__x86_64__) && !defined(__PIC__)
    __asm__(".weak commfault_serve\n\tmovq commfault_serve@GOTPCREL(%%rip), %0" : "=r"(serve));
#else
    serve = commfault_serve;
#endif
    return serve ? serve(request, text) : 0;
}

/* Opens a scope, which reports show as a scenario with this name. Scopes may nest, and count for
 * all threads. With NULL, what follows belongs to no scope until the matching end. Returns 1. */
static __inline__ int commfault_begin(const char *name)
{
    return commfault_ask(COMMFAULT_BEGIN, name);
}

/* Puts rules in force until the scope ends. Their matches count from here. Returns 1, or -1 for bad
 * rules, which also make the scenario an error. */
static __inline__ int commfault_inject(const char *rules)
{
    return commfault_ask(COMMFAULT_INJECT, rules);
}

/* Makes a finding of a check that the program has failed. Returns 1. */
static __inline__ int commfault_fail(const char *message)
{
    return commfault_ask(COMMFAULT_FAIL, message);
}

/* Closes the scope. Returns how many handles this process got in it and still has. */
static __inline__ int commfault_end(void)
{
    return commfault_ask(COMMFAULT_END, "");
}

#ifdef __cplusplus
}
#endif

#endif
