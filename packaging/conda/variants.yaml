# commfault needs glibc 2.28, which is RHEL 8's. conda-forge pins 2.17, so a feedstock needs these too.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
