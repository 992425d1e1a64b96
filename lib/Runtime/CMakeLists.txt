find_package(nlohmann_json REQUIRED)

conv_add_library(ConvRuntime
  Api.cpp
  Device.cpp
  ElfExtent.cpp
  Expression.cpp
  Files.cpp
  Launch.cpp
  Measure.cpp
  Memory.cpp
  Package.cpp
  PackageFiles.cpp
  ParseManifest.cpp
  PrintManifest.cpp
  Program.cpp
  LINK ConvTarget ${CMAKE_DL_LIBS})
target_link_libraries(ConvRuntime PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
