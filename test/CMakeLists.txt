configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# conv_add_linted(source libraries...) lists a file that is built elsewhere in
# compile_commands.json, for clang-tidy.
function(conv_add_linted source)
  cmake_path(GET source STEM name)
  add_library(linted-${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(linted-${name} PRIVATE ${ARGN})
endfunction()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.c
  ${PROJECT_SOURCE_DIR}/examples/*/*.cpp)
foreach(example ${examples})
  conv_add_linted(${example} ConvMLIR)
endforeach()

# A plugin for clang-tidy, whose headers only `utils/setup all` installs.
add_library(TidyScope MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/utils/TidyScope.cpp)
target_link_libraries(TidyScope PRIVATE ConvLLVM)
target_compile_options(TidyScope PRIVATE -O0)

# Test programs and unit tests: each folder with a CMakeLists.txt.
conv_add_subdirectories(.)
