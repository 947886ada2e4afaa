"""Which dropped clean-ups and retains of Open MPI's communicator code turn the default audit red.

One build has a switch for each such statement. A whole audit of it is the baseline, and logs the
scenarios that reach each statement. Each statement is then switched off for a few short audits.
"""
import collections
import concurrent.futures
import json
import re
import shutil

from coverage import CACHE, FILES, HERE, check
from harmless import HARMLESS_MISSES, why_harmless
from rig import print_row
from statements import statements, with_switches

VERSION = "5.0.7"
SOURCES = [*FILES, "communicator/comm_init.c", "proc/proc.c", "mca/topo/base/*.c", "mca/topo/basic/*.c"]
MOST_SITES = 4  # for one statement; so a miss might still be caught by the whole audit
RANKS = 4
NO_FAULT = "proc_resolve"  # a site that is never reached on one host


class SwitchedBuild:
    """The source build's libmpi, made again with the switches; the rest is the stock build's."""

    def __init__(self):
        self.stock = CACHE / f"source-{VERSION}"
        self.prefix = CACHE / f"mutations-{VERSION}"
        self.mpirun = self.prefix / "bin/mpirun"
        originals = self.stock / "tree/ompi"
        paths = sorted({path.relative_to(originals) for glob in SOURCES for path in originals.glob(glob)})
        self.texts = {path: (originals / path).read_text(errors="replace") for path in paths}
        self.statements = [(path, one) for path, text in self.texts.items() for one in statements(text)]
        if not self.mpirun.exists():
            self.build()

    def build(self):
        tree = self.prefix / "tree/ompi"
        shutil.rmtree(self.prefix, ignore_errors=True)
        (self.prefix / "lib").mkdir(parents=True)
        check("cp", "-a", self.stock / "tree", self.prefix)
        number = 0
        for path, text in self.texts.items():
            (tree / path).write_text(with_switches(text, number))
            number += len(list(statements(text)))
        helper = self.prefix / "switches.o"
        check("gcc", "-c", "-O2", "-fPIC", "-fvisibility=hidden", HERE / "switches.c", "-o", helper)
        for folder in ["mca/topo/basic", "mca/topo"]:
            check("make", "-j2", "-C", tree / folder)
        flags = re.search(r"^LDFLAGS =(.*)", (tree / "Makefile").read_text(), re.M)[1]
        check("make", "-j2", "-C", tree, "libmpi.la", f"LDFLAGS={flags} -Wl,{helper}")
        shutil.copy(tree / ".libs/libmpi.so", self.prefix / "lib/libmpi.so.40")
        (self.prefix / "bin").mkdir()
        for name in ["ompi_info", "prte", "prted", "prterun", "mpirun"]:
            shutil.copy(self.stock / "stock/bin" / name, self.prefix / "bin")


def read_reach(log, report):
    """For each statement, the cases and sites that ran it, those with the fewest scenarios first.

    The list is empty for one that never had anything to free.
    """
    sizes = collections.Counter((s.get("unharmed", s["id"]), s["site"]) for s in report["scenarios"])
    launched = {s["id"] for s in report["scenarios"] if not s["site"] and not s.get("forked")}
    reach = collections.defaultdict(set)
    for line in set(log.read_text().splitlines()):
        number, has_effect, case, rule = line.split("\t")
        case = case.removesuffix("+retry").replace("--spawned-child", "MPI_Comm_spawn")
        pair = (case, rule.split(":")[0] or None)
        reach[int(number)] |= {pair} if pair in sizes and has_effect == "1" else set()

    def cost(case, site):
        return bool(site), site == "alloc", case in launched, sizes[case, site], case, site

    return {
        number: sorted(pairs, key=lambda pair: cost(*pair))
        for number, pairs in reach.items()
    }


def audits_for(pairs):
    """Each audit has one site, or none. A few cases come first, and then more of them."""
    by_site = collections.defaultdict(list)
    for case, site in pairs:
        by_site[site].append(case)
    for is_wide in (False, True):
        for site, cases in list(by_site.items())[:MOST_SITES]:
            calls = list({case.split(":")[0]: case for case in reversed(cases)}.values())[::-1]
            few, many = (1, 3) if site == "alloc" else (2, 12) if site else (8, None)
            if not is_wide or len(cases) > few:
                chosen = (calls + cases)[: many if is_wide else few]
                # Only an audit without --sites picks the same allocations as the default one.
                sites = [] if site == "alloc" else ["--sites", site or NO_FAULT]
                yield ["--calls", ",".join(chosen), *sites]


def functions_blamed(rig, build, number, pairs):
    """Returns None if no audit was red."""
    dropped, kept = rig.folder / f"dropped-{number}", rig.folder / f"kept-{number}"

    for flags in audits_for(pairs):
        audit = ["commfault", "audit", "--mpirun", build.mpirun, "--timeout", 60, *flags]
        rig.run("env", f"DROPPED_STATEMENT={number}", *audit, "-o", dropped)
        blamed = worse_than(rig, dropped, "baseline.json")
        # A few cases run points that the whole audit skips, so some of their results are not compared
        # with its baseline. Two whole audits would have the same points, as these two do.
        if blamed is None:
            rig.run(*audit, "-o", kept)
            blamed = worse_than(rig, dropped, kept)
            shutil.rmtree(kept)
        shutil.rmtree(dropped)
        if blamed is not None:
            return blamed
    return None


def worse_than(rig, results, baseline):
    """The functions of the new and grown defects, or None if the verdict is not red."""
    process, _ = rig.run("commfault", "report", results, "--baseline", baseline, "--format", "json")
    report = json.loads(process.stdout)
    # Exit status 3 would not tell: an audit in which no fault fires has it too.
    if process.returncode == 1 or any(each["outcome"] == "error" for each in report["scenarios"]):
        return [each["function"] or "?" for each in report["defects"] if each["change"] in ("new", "grown")]
    return None


def measure(rig):
    check(HERE.parent / "full/build-openmpi", VERSION, CACHE / f"source-{VERSION}")
    build = SwitchedBuild()
    log = rig.folder / "reach.log"
    words = ["audit", "--mpirun", build.mpirun, "--np", RANKS, "--write-baseline", "baseline.json"]
    rig.run("env", f"STATEMENT_LOG={log}", "commfault", *words, "-o", "whole")
    reach = read_reach(log, json.loads((rig.folder / "whole/report.json").read_text()))
    results = collections.Counter()
    control = functions_blamed(rig, build, len(build.statements), max(reach.values(), key=len))
    assert control is None, "the audit is red with no statement dropped"

    def try_statement(number):
        """Returns the result, and its reason or the functions that were blamed."""
        if number not in reach:
            return "never run", []
        statement = build.statements[number][1]
        reason = why_harmless(statement) if reach[number] else "never has anything to free"
        if reason:
            return "harmless", [reason]
        blamed = functions_blamed(rig, build, number, reach[number])
        if blamed is not None:
            return "caught", blamed
        reason = HARMLESS_MISSES.get((statement.function, statement.line))
        results["harmless misses"] += bool(reason)
        return ("harmless", [reason]) if reason else ("missed", [])

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        outcomes = pool.map(try_statement, range(len(build.statements)))
        for (path, statement), (result, remarks) in zip(build.statements, outcomes):
            results[result] += 1
            results["in function"] += statement.function in remarks
            place = f"{path}:{statement.line} {statement.function}"
            print(f"{result:<10}{place}: {statement.text} {', '.join(sorted(set(remarks)))}", flush=True)
    ran = len(build.statements) - results["never run"]
    matter = ran - results["harmless"]
    for subject, part, whole, target in [
        ("statements that run", ran, len(build.statements), 0.85),
        ("of those not harmless, caught", results["caught"], matter, 0.9),
        ("the same, without HARMLESS_MISSES", results["caught"], matter + results["harmless misses"], 0),
        ("of those, placed in the edited function", results["in function"], results["caught"], 0),
    ]:
        print_row(subject, f"{part} of {whole}", part / whole, target, at_least=True)
