# CTest reads this before the tests of a folder that has called commfault_check_tests. It replaces
# add_test by a function that puts `commfault run --as-test`, or `sweep`, in front of each command.
cmake_policy(PUSH)
cmake_policy(VERSION 3.19)
if(NOT COMMAND commfault_wrap_folder)

function(commfault_wrap_folder folder command output excluded sweep swept)
  file(REAL_PATH "${folder}" folder)
  # The list of the present tests lets `commfault report` leave out the results of removed ones. It
  # is written only if CTest reads all of the folder's tests, and so not if it starts further down.
  file(REAL_PATH /proc/self/cwd reading)
  if(reading STREQUAL folder)
    string(SHA1 hash "${folder}")
    file(WRITE "${output}/.tests/${hash}" "\n")
    set_property(GLOBAL PROPERTY "commfault list ${folder}" "${output}/.tests/${hash}")
  endif()
  set_property(GLOBAL PROPERTY "commfault command ${folder}" "${command}")
  set_property(GLOBAL PROPERTY "commfault output ${folder}" "${output}")
  set_property(GLOBAL PROPERTY "commfault excluded ${folder}" "${excluded}")
  set_property(GLOBAL PROPERTY "commfault sweep ${folder}" "${sweep}")
  set_property(GLOBAL PROPERTY "commfault swept ${folder}" "${swept}")
endfunction()

# Sets `words` to what goes before the test's command, or to nothing if the test is to stay as it is.
function(commfault_words_for name test_folder)
  set(folder "${test_folder}")
  get_property(command GLOBAL PROPERTY "commfault command ${folder}")
  while(NOT command AND folder MATCHES "^(.+)/")
    set(folder "${CMAKE_MATCH_1}")
    get_property(command GLOBAL PROPERTY "commfault command ${folder}")
  endwhile()
  get_property(output GLOBAL PROPERTY "commfault output ${folder}")
  get_property(excluded GLOBAL PROPERTY "commfault excluded ${folder}")
  set(words "" PARENT_SCOPE)
  if(NOT command OR (NOT "${excluded}" STREQUAL "" AND "${name}" MATCHES "${excluded}"))
    return()
  endif()
  get_property(swept GLOBAL PROPERTY "commfault swept ${folder}")
  if(NOT "${swept}" STREQUAL "" AND "${name}" MATCHES "${swept}")
    get_property(command GLOBAL PROPERTY "commfault sweep ${folder}")
  endif()
  # Each test needs a folder of its own, whatever characters its name has.
  string(REGEX REPLACE "[^A-Za-z0-9_-]" "_" stem "${name}")
  string(SUBSTRING "${stem}" 0 80 stem)
  string(SHA1 hash "${test_folder}/${name}")
  string(SUBSTRING "${hash}" 0 6 hash)
  get_property(list GLOBAL PROPERTY "commfault list ${folder}")
  if(list)
    file(APPEND "${list}" "${stem}.${hash}\n")
  endif()
  set(words ${command} "--output=${output}/${stem}.${hash}" PARENT_SCOPE)
endfunction()

function(add_test name program)
  # CTest reads each folder from inside. Newer releases set no variable that names it.
  file(REAL_PATH /proc/self/cwd folder)
  commfault_words_for("${name}" "${folder}")
  set(before "")
  # CTest has its own way to report a test that is not in this configuration.
  if(words AND NOT "${program}" STREQUAL "NOT_AVAILABLE")
    # commfault looks for the program as CTest would, so it needs CTest's configuration and PATH.
    set(before [[/usr/bin/env "COMMFAULT_NAME=${name}"
      "COMMFAULT_CTEST=${CTEST_CONFIGURATION_TYPE}:$ENV{PATH}" ${words} --]])
  endif()
  # Lists would lose empty arguments, and split others at semicolons.
  set(arguments "")
  set(index 2)
  while(index LESS ARGC)
    string(APPEND arguments " \"\${ARGV${index}}\"")
    math(EXPR index "${index} + 1")
  endwhile()
  cmake_language(EVAL CODE "_add_test(\"\${name}\" ${before} \"\${program}\" ${arguments})")
  if(before)
    # With PASS_REGULAR_EXPRESSION, CTest ignores the exit status.
    set_tests_properties("${name}" PROPERTIES FAIL_REGULAR_EXPRESSION "commfault: this test fails")
  endif()
  # A program that was never built is "Not Run", unless an earlier test builds it.
  if(before AND IS_ABSOLUTE "${program}" AND NOT EXISTS "${program}")
    get_filename_component(parent "${program}" DIRECTORY)
    get_filename_component(file "${program}" NAME)
    file(GLOB in_configurations "${parent}/*/${file}")
    if(NOT in_configurations AND NOT EXISTS "${folder}${program}")
      set_tests_properties("${name}" PROPERTIES REQUIRED_FILES "${program}")
    endif()
  endif()
endfunction()

endif()
cmake_policy(POP)
