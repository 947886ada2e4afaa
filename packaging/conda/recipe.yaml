context:
  version: "0.2.0"

package:
  name: commfault
  version: ${{ version }}

source:
  # A feedstock has the url and the sha256 of a release's archive here.
  path: ../..

build:
  number: 0
  skip: not linux
  script:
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
    - libunwind
    - openmpi
    - uthash
    - valgrind
    - yaml
    - zlib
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
