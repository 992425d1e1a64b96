find_package(nlohmann_json REQUIRED)

# What the tools share, and all of conv-tune; it needs no LLVM.
conv_add_library(ConvDriverSupport
  AbortGuard.cpp
  Executor.cpp
  Options.cpp
  Record.cpp
  ReportJSON.cpp
  ReportText.cpp
  Status.cpp
  TuneMain.cpp
  LINK ConvTuning)
target_link_libraries(ConvDriverSupport PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

conv_add_library(ConvDriver LLVM
  Build.cpp
  CompileMain.cpp
  Main.cpp
  RandomCase.cpp
  SelfTest.cpp
  Session.cpp
  TensorFiles.cpp
  LINK ConvDriverSupport ConvPipelines)
