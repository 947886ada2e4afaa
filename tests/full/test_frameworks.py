"""The headers that make scopes of the tests of GoogleTest and Catch2."""
import pytest

from harness import mpirun

LEAK = "{ MPI_Comm copy; MPI_Comm_dup(MPI_COMM_WORLD, &copy); }"
TIDY = "{ MPI_Comm copy; MPI_Comm_dup(MPI_COMM_WORLD, &copy); MPI_Comm_free(&copy); }"
MAIN = "int main(int argc, char **argv) {{ MPI_Init(&argc, &argv); int n = {}; MPI_Finalize(); return n; }}"
GOOGLE = [
    "#include <commfault_gtest.hpp>",
    f"TEST(Grid, Leaks) {LEAK}",
    f"TEST(Grid, IsTidy) {TIDY}",
    MAIN.format("(testing::InitGoogleTest(&argc, argv), RUN_ALL_TESTS())"),
]
CATCH = [
    "#define CATCH_CONFIG_RUNNER",
    "#include <catch2/catch.hpp>",
    "#include <commfault_catch2.hpp>",
    f'TEST_CASE("Grid.Leaks") {LEAK}',
    f'TEST_CASE("Grid.IsTidy") {TIDY}',
    MAIN.format("Catch::Session().run(argc, argv)"),
]


@pytest.mark.parametrize("lines, flags", [(GOOGLE, ["-lgtest"]), (CATCH, [])], ids=["GoogleTest", "Catch2"])
def test_each_test_is_a_scenario(user, lines, flags):
    user.write("grid.cpp", "\n".join(["#include <mpi.h>", *lines]))
    strict = ["-Wall", "-Wextra", "-Werror", "-DOMPI_SKIP_MPICXX"]
    built = user.shell("mpicxx", "-g", *strict, f"-I{user.prefix}/include", "grid.cpp", *flags, "-o", "grid")
    assert built.returncode == 0, built.stderr
    assert user.shell(*mpirun(1, "./grid")).returncode == 0
    result = user.run(mpirun(2, "./grid"))
    outcomes = {scenario.get("name"): scenario["outcome"] for scenario in result.scenarios.values()}
    assert (outcomes["Grid.Leaks"], outcomes["Grid.IsTidy"]) == ("findings", "clean")
    assert result.finding["scope"] == "Grid.Leaks"
