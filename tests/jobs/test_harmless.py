"""A correct job behaves as it does without commfault."""
import re

import pytest

from harness import marked_line, mpirun, needs_4_1_4, summary
from symbol_checks import LINKED, NOT_LINKED, check_symbols


@pytest.mark.parametrize("linking, scope", [(LINKED, "local"), (NOT_LINKED, "local"), (NOT_LINKED, "global")])
def test_a_job_sees_the_symbols_of_its_library_and_no_others(user, program, linking, scope):
    built = program("symbols.c", linking)
    seen = check_symbols(user, lambda *words: mpirun(1, *words), built, "libmpi.so.40", scope)
    assert ("before MPI_Comm_dup\n" in seen) == (linking == LINKED)
    by_hand = user.shell(*user.preloaded("out", 1, built, "names", "libmpi.so.40", scope))
    assert by_hand.stdout == seen and summary(user.report("out").findings) == ["leak:communicator"]


def test_the_shim_exports_only_its_own_names_and_those_that_every_process_has(user):
    shim = user.shell("commfault", "--shim-path").stdout.strip()
    exported = {
        line.split()[-1] for line in user.shell("nm", "-D", "--defined-only", shim).stdout.splitlines()
    }
    assert {name for name in exported if not name.startswith("commfault_")} == {
        *("malloc", "calloc", "realloc", "posix_memalign", "free"),
        *("dlclose", "process_vm_readv", "process_vm_writev", "sem_open"),
        *("sigaction", "signal", "sysv_signal", "__sysv_signal", "_exit", "_Exit"),
        *("sigprocmask", "pthread_sigmask"),
        *("__asan_default_options", "__gmon_start__"),  # hooks that the toolchain offers to any library
    }
    needed = user.shell("readelf", "-d", shim).stdout
    assert "libmpi" not in needed and "libunwind" not in needed


STARTS_EARLY = """#include <mpi.h>
__attribute__((constructor)) static void start(void)
{ MPI_Comm made; MPI_Init(0, 0); MPI_Comm_dup(MPI_COMM_SELF, &made); }
void stop(void) { MPI_Finalize(); }
"""
MAINS = {
    "linked": "void stop(void); int main(void) { stop(); }",
    "loaded": "#include <dlfcn.h>\n"
    'int main(void) { ((void (*)(void))dlsym(dlopen("./early.so", 2), "stop"))(); }',
}


@pytest.mark.parametrize("way", MAINS)
def test_a_constructor_that_starts_mpi_is_followed(user, way):
    user.shell("mpicc", "-g", "-shared", "-fPIC", user.write("early.c", STARTS_EARLY), "-o", "early.so")
    user.shell("gcc", user.write("main.c", MAINS[way]), "-Wl,--as-needed", "./early.so", "-ldl")
    assert user.run(mpirun(1, "./a.out")).finding["stack"][0]["line"] == 3


@pytest.mark.parametrize("rules", [[], ["--inject", "free:nth=1000000"]], ids=["no rules", "rules"])
@pytest.mark.parametrize("behaviour", [["guard_page"], ["small_stack"], ["stress", 1]], ids=lambda w: w[0])
def test_threads_and_memory(user, program, behaviour, rules):
    result = user.run(mpirun(1, "--bind-to", "none", program("bystander.c"), *behaviour), *rules)
    assert result.out.startswith("done\n") and result.findings == [], result
    assert result.scenario["outcome"] == ("not-reached" if rules else "clean")


def test_a_leak_on_a_small_stack_has_its_line(user, program):
    finding = user.run(mpirun(1, program("bystander.c"), "small_stack", 1)).finding
    assert finding["stack"][0]["line"] == marked_line("bystander.c", "small_stack")


ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"]


@pytest.mark.parametrize("way", ["linked", "preloaded"])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_other_allocators(user, program, allocator, way):
    flags = ["-Wl,--no-as-needed", "-l:" + allocator] if way == "linked" else []
    words = ["-x", "LD_PRELOAD=" + allocator] if way == "preloaded" else []
    user.run(mpirun(1, *words, program("bystander.c", *flags), "type_attributes")).assert_clean()


@needs_4_1_4
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_what_open_mpi_loses_is_found_under_other_allocators(user, allocator):
    flags = ["--np", 1, "--calls", "MPI_Comm_dup:attributes", "--sites", "add_comm"]
    result = user.commfault("audit", *flags, env={"LD_PRELOAD": allocator})
    assert summary(result.findings) == ["leak:opal_hash_table_t", "leak:request"]


SPOILS_THE_SHIM = """#include <dlfcn.h>
#include <mpi.h>
#include <sys/mman.h>
int main(void) {
    MPI_Init(0, 0);
    int (*function)(void *) = dlsym(0, "dlclose");
    mprotect((void *)((long)function & -4096), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
    *(int *)function = 0x0b0f; /* an illegal instruction, on x86-64 and on aarch64 */
    return function(0);
}
"""


def test_a_crash_in_the_shim_is_ours_also_outside_its_lock(user):
    user.shell("mpicc", "-g", user.write("spoils.c", SPOILS_THE_SHIM), "-ldl")
    result = user.run(mpirun(1, "./a.out"))
    assert (result.status, result.findings) == (3, []), result
    assert "crashed inside commfault's shim" in result.out


# It prints the library to which its calls of malloc go, and whether free has one address.
SHOWS_BINDING = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
extern char __executable_start[];
int main(int argc, char **argv)
{
    Dl_info found;
    MPI_Init(0, 0);
    void *volatile block = malloc(1);
    dladdr(*(void **)(__executable_start + strtol(argv[1], 0, 16)), &found);
    printf("%s %d\\n", found.dli_fname, (void *)free == dlsym(0, "free"));
    free(block);
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("allocator, bound_to", [("", "libc.so"), ("-l:libjemalloc.so.2", "libcommfault.so")])
def test_the_programs_own_heap_calls_pass_the_shim_only_if_it_needs_them(user, binding, allocator, bound_to):
    user.write("app.c", SHOWS_BINDING)
    flags = ["-fPIE", "-pie", f"-Wl,-z,{binding}", *allocator.split(), "-ldl"]
    user.shell("mpicc", "app.c", "-o", "app", *flags).check_returncode()
    (slot,) = re.findall(r"^(\w+) .*JUMP_SLOT.* malloc\b", user.shell("readelf", "-rW", "app").stdout, re.M)
    result = user.run(mpirun(1, "./app", slot))
    result.assert_clean()
    assert re.search(rf"{bound_to}\S* 1$", result.out, re.M), result
