"""Runs the installed command as a user would, and reads what it reports."""
import json
import os
import pathlib
import re
import subprocess
import time

import pytest

ROOT = pathlib.Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "programs"
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "commfault"

# A sweep's default sites. Tests of anything else than the sites keep their audits short with these.
STEP_SITES = "nextcid,fill_rest,activate,add_comm,coll_select,comm_set,attr_copy,free,proc_resolve"

TRIGGERS = ["none", "program", "peer", "resource"]

COUNTED = {"communicator", "group", "topology", "proc", "errhandler", "window", "file", "session"}

# Of the system's Open MPI.
VERSION = re.search(r"\d+\.\d+\.\d+", subprocess.getoutput("mpirun --version"))[0]
IS_5 = int(VERSION.split(".")[0]) >= 5

# Jobs stay on this machine.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
if IS_5:  # its launcher refuses to be kept to loopback; on one host it connects nowhere
    del MPI_SETTINGS["OMPI_MCA_oob_tcp_if_include"]
    MPI_SETTINGS["PRTE_MCA_rmaps_default_mapping_policy"] = ":oversubscribe"

CORRECT = "everything" if IS_5 else "everything_before_5"  # the most of correct.c in which nothing leaks

needs_open_mpi_4 = pytest.mark.skipif(IS_5, reason="it expects a defect that Open MPI 5 does not have")
needs_4_1_4 = pytest.mark.skipif(VERSION != "4.1.4", reason="it expects a defect of Open MPI 4.1.4")
needs_mpmd = pytest.mark.skipif(VERSION == "5.0.7", reason="Debian 13's mpirun crashes if given two programs")
needs_cmake = pytest.mark.skipif(
    " 3.18." in subprocess.getoutput("cmake --version"), reason="Debian 11's CMake is too old for the package"
)


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_file(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        unavailable(f"../shared/{name} is absent")
    return path


def known_results(version):
    lines = shared_file("known-results.tsv").read_text().splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith(version + "\t")]


def marked_line(source, mark):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if re.search(rf"mark: {mark}\b", line))


def mpirun(ranks, *words):
    return ["mpirun", "--mca", "btl", "self,vader", "-n", ranks, *words]


def functions(stack):
    return [frame["function"] for frame in stack]


def other_stack(finding, label):
    return next(entry["stack"] for entry in finding["other_stacks"] if entry["label"] == label)


def summary(findings):
    return sorted(f["kind"] + (":" + f["class"] if f["class"] else "") for f in findings)


def counted_only(findings):
    """Without plain blocks, error codes, and the lost objects of classes whose holders are not known."""
    return [
        f
        for f in findings
        if f["kind"] not in ("heap-leak", "bad-error-return")
        and (f["kind"] != "leak" or f["owner"] != "mpi" or f["class"] in COUNTED)
    ]


def verdicts(result):
    return {name: (s["outcome"], sorted(s["findings"])) for name, s in result.scenarios.items()}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def processes_in(folder):
    """The ids of the processes whose working directory is a test's own."""
    found = []
    for entry in pathlib.Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(entry / "cwd") == str(folder):
                found.append(int(entry.name))
        except OSError:
            pass
    return found


def file_identity(path):
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


# Where Open MPI has stored the new communicator in the caller's handle before a step fails.
LOST_AND_HANDED_OUT = ["bad-error-return:communicator", "leak:communicator"]


class Result:
    def __init__(self, process, report_text, render=None):
        self.render = render
        self.status = process.returncode
        self.out = process.stdout
        self.err = process.stderr
        self.report = json.loads(report_text) if report_text else None

    def __repr__(self):
        return f"exit {self.status}\n{self.out[:3000]}\n{self.err[-1500:]}"

    @property
    def text(self):
        """The whole report, of which a campaign's terminal shows only the list."""
        return self.render()

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def defects(self):
        return self.report["defects"]

    @property
    def defect(self):
        assert len(self.defects) == 1, self
        return self.defects[0]

    @property
    def finding(self):
        assert len(self.findings) == 1, self
        return self.findings[0]

    @property
    def scenarios(self):
        return {scenario["id"]: scenario for scenario in self.report["scenarios"]}

    @property
    def scenario(self):
        (only,) = self.report["scenarios"]
        return only

    def findings_of(self, scenario_id):
        return [f for f in self.findings if f["id"] in self.scenarios[scenario_id]["findings"]]

    def causes_in(self, scenario_id):
        """Its findings, without those that only follow from another."""
        return [f for f in self.findings_of(scenario_id) if "caused_by" not in f]

    @property
    def cause(self):
        """The only finding that does not follow from another."""
        (only,) = [f for f in self.findings if "caused_by" not in f]
        return only

    def assert_clean(self):
        assert (self.status, self.findings, self.scenario["outcome"]) == (0, [], "clean"), self


class User:
    """A shell in a folder of its own, with the installed command on its PATH."""

    def __init__(self, prefix, folder):
        self.folder = folder
        self.prefix = prefix
        self.environment = {**os.environ, **MPI_SETTINGS}
        self.environment["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
        self.environment.pop("MALLOC_PERTURB_", None)  # meson sets it; users do not
        self.wrapper = []

    def start(self, *words, env=None, **options):
        merged = {**self.environment, **(env or {})}
        return subprocess.Popen(
            [word if isinstance(word, bytes) else str(word) for word in [*self.wrapper, *words]],
            cwd=self.folder,
            env={k: v for k, v in merged.items() if v is not None},
            stdin=subprocess.DEVNULL,
            text=True,
            errors="replace",
            **options,
        )

    def shell(self, *words, env=None, timeout=900):
        process = self.start(*words, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        try:
            out, err = process.communicate(timeout=timeout)
        finally:
            process.terminate()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def commfault(self, *words, env=None, output="commfault-out"):
        if output != "commfault-out":
            words = (words[0], "-o", output, *words[1:])
        return self.result_of(["commfault", *words], output, env=env)

    def result_of(self, words, output, env=None):
        """A report that an earlier command left in the folder is not this command's."""
        path = self.folder / output / "report.json"
        before = file_identity(path)
        process = self.shell(*words, env=env)
        text = path.read_text() if file_identity(path) != before else None
        return Result(process, text, lambda: self.render("text", output))

    def run(self, job, *flags, **options):
        return self.commfault("run", "--timeout", 120, *flags, "--", *job, **options)

    def inject(self, rule, job, *flags, **options):
        return self.run(job, "--inject", rule, *flags, **options)

    def report(self, *words):
        process = self.shell("commfault", "report", "--format", "json", *words)
        return Result(process, process.stdout)

    def render(self, form, *words):
        return self.shell("commfault", "report", "--format", form, *words).stdout

    def write_page(self, source, *flags):
        return self.write("_".join([source, *flags]) + ".html", self.render("html", source, *flags))

    def replay(self, entry):
        return self.result_of(["bash", "-c", entry["replay"]], "commfault-replay")

    def preloaded(self, folder, ranks, *words, rule=None):
        """The launch command of a job that is preloaded by hand."""
        shim = self.shell("commfault", "--shim-path").stdout.strip()
        settings = ["-x", f"LD_PRELOAD={shim}", "-x", f"COMMFAULT_OUT={folder}"]
        return mpirun(
            ranks, *settings, *(["-x", f"COMMFAULT_INJECT={rule}"] if rule else []), *words
        )

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


def check_known_results(audit, rows):
    """Each row of known-results.tsv against the audit's scenario of that call and site."""
    wrong = []
    for call, site, expected in rows:
        scenario_id = call if site == "none" else f"{call}/{site}"
        outcome = audit.scenarios[scenario_id]["outcome"].replace("findings", "clean")
        found = summary(counted_only(audit.causes_in(scenario_id))) or [outcome]
        if expected == "crash":  # naming the signal's cause counts too
            is_right = any(f["kind"] in ("crash", "use-after-free") for f in audit.findings_of(scenario_id))
        else:
            is_right = found == sorted(expected.split())
        if not is_right:
            wrong.append((call, site, expected, found))
    assert rows and not wrong
