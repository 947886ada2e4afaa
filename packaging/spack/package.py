"""The recipe for Spack 1.0 and later. From a checkout, build it with: spack dev-build commfault@0.3.0"""
from spack.package import depends_on, license, requires, version
from spack_repo.builtin.build_systems.meson import MesonPackage


class Commfault(MesonPackage):
    """A fault injector and leak detector for the life cycle of Open MPI's communicators."""

    has_code = False  # until a release has an address to fetch it from

    license("BSD-3-Clause")

    version("0.3.0")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("meson@0.56:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("uthash", type="build")
    depends_on("valgrind", type="build")
    depends_on("openmpi@3.1:", type=("build", "run"))
    depends_on("elfutils")
    depends_on("expat")
    depends_on("glib@2.66:")
    depends_on("jansson@2.13:")
    depends_on("libunwind")
    depends_on("libyaml")

    def meson_args(self) -> "list[str]":
        return ["-Dtests=disabled"]
