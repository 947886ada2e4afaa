context:
  version: "0.3.0"
  uthash: ${{ env.get("UTHASH_FOLDER", default="/usr/include") }}

package:
  name: commfault
  version: ${{ version }}

source:
  # A feedstock has the url and the sha256 of a release's archive here, and of uthash's.
  - path: ../..
  # conda-forge has no package for these two headers.
  - path: ${{ uthash }}/utlist.h
    target_directory: uthash

build:
  number: 0
  skip: not linux
  script:
    - export CFLAGS="$CFLAGS -isystem $PWD/uthash"
    - meson setup ${MESON_ARGS} -Dtests=disabled build-conda
    - meson install -C build-conda

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - meson
    - ninja
    - pkg-config
    - glib
  host:
    - elfutils
    - expat
    - glib
    - jansson
    - liblzma-devel
    - libunwind
    - openmpi
    - valgrind
    - yaml
    - zlib
    - zstd
  run:
    - libunwind
  # Only Open MPI's header is used, and one build serves every release.
  ignore_run_exports:
    from_package:
      - openmpi

tests:
  - script:
      - test "$(commfault --version)" = "commfault ${{ version }}"
      - test -f "$(commfault --shim-path)"

about:
  license: BSD-3-Clause
  license_file: LICENSE
  summary: A fault injector and leak detector for the life cycle of Open MPI's communicators
