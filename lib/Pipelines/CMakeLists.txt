include(${PROJECT_SOURCE_DIR}/utils/cmake/EmbeddedLLD.cmake)

find_file(CONV_OCML_BITCODE ocml.bc REQUIRED
  HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} ENV ROCM_PATH /opt/rocm
  PATH_SUFFIXES amdgcn/bitcode lib/amdgcn/bitcode
  DOC "ROCm's device math library, from rocm-device-libs")
set_source_files_properties(DeviceLibrary.cpp PROPERTIES
  COMPILE_DEFINITIONS CONV_OCML_BITCODE="${CONV_OCML_BITCODE}"
  COMPILE_OPTIONS -Wno-c23-extensions
  OBJECT_DEPENDS ${CONV_OCML_BITCODE})

conv_add_library(ConvPipelines MLIR
  AdjustKernels.cpp AssertSizes.cpp
  BufferRoles.cpp
  Bufferize.cpp
  CodeGen.cpp
  Compiler.cpp
  ConstantFilters.cpp
  DecomposeLeftovers.cpp
  DeviceLibrary.cpp
  DynamicViews.cpp
  ExpandArithmetic.cpp
  ExpandFloat8.cpp
  ExpandMath.cpp
  FatalErrors.cpp
  HostValues.cpp
  KernelArguments.cpp
  KernelsToBinary.cpp
  KernelsToLLVM.cpp
  Linker.cpp
  MergeKernels.cpp
  OutlineLeftovers.cpp
  Packaging.cpp
  Pipelines.cpp
  Placement.cpp
  PlanModule.cpp
  SinkLoads.cpp
  Spills.cpp
  LINK ConvImport ConvInitDialects ConvLLD ConvPlanning ConvRuntime ConvTileToGPU ConvToTile)
