# conv_add_fuzzer(Name sources... LINK libraries...) declares FuzzName.cpp. utils/fuzz builds
# it, in a folder where everything is instrumented; in any other, only clang-tidy reads it.
function(conv_add_fuzzer name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    conv_add_linted(Fuzz${name}.cpp ${ARG_LINK})
    return()
  endif()
  add_executable(Fuzz${name} Fuzz${name}.cpp ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(Fuzz${name} PRIVATE ${ARG_LINK})
  target_link_options(Fuzz${name} PRIVATE -fsanitize=fuzzer)
endfunction()

# The rest of the simulator would take minutes to instrument.
set(simulator ${PROJECT_SOURCE_DIR}/lib/Simulator)
conv_add_fuzzer(CodeObject ${simulator}/CodeObject.cpp ${simulator}/Memory.cpp
  LINK ConvRuntime ConvLLVM)
conv_add_fuzzer(Dialect LINK ConvDialect)
conv_add_fuzzer(IR LINK ConvDialect ConvTileDialect)
conv_add_fuzzer(Log LINK ConvProblem)
conv_add_fuzzer(Manifest LINK ConvRuntime)
