find_package(Threads REQUIRED)

conv_add_library(ConvVerification
  Bench.cpp
  Compare.cpp
  Data.cpp
  Elements.cpp
  Evaluator.cpp
  Reference.cpp
  Slices.cpp
  LINK ConvProblem ConvRuntime Threads::Threads)
set_source_files_properties(Compare.cpp Data.cpp Evaluator.cpp Reference.cpp
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
