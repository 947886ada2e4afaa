# conda-forge's own settings provide these in a feedstock. glibc 2.28 is RHEL 8's.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
