"""Reads the MPI functions of an Open MPI's headers, in the notation of inject/calls.def."""
import re
import subprocess

LETTERS = {
    "MPI_Comm": "c",
    "MPI_Datatype": "d",
    "MPI_Errhandler": "e",
    "MPI_File": "f",
    "MPI_Group": "g",
    "MPI_Info": "i",
    "MPI_Message": "m",
    "MPI_Op": "o",
    "MPI_Request": "r",
    "MPI_Session": "s",
    "MPI_Win": "w",
}


def letter(parameter):
    """A handle's letter, in upper case for a pointer or an array; a dot for any other type."""
    found = LETTERS.get(parameter.replace("const ", "").replace("*", " ").split()[0], ".")
    return found.upper() if re.search(r"[*\[]", parameter) else found


def declared_functions(include_folder):
    source = "#define OMPI_OMIT_MPI1_COMPAT_DECLS 0\n#include <mpi.h>\n#include <mpi-ext.h>\n"
    command = ["gcc", "-std=c99", "-E", "-P", f"-I{include_folder}", "-"]
    text = subprocess.run(
        command, input=source, text=True, capture_output=True, check=True, timeout=60
    ).stdout
    return {
        name: "".join(letter(each) for each in parameters.split(",") if each.strip() not in ("", "void"))
        for name, parameters in re.findall(r"\b(?:int|MPI_Fint)\s+(MPIX?_\w+)\s*\(([^()]*)\)", text)
    }
