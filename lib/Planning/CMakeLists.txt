conv_add_library(ConvPlanning MLIR
  Correction.cpp CostModel.cpp PlanPass.cpp Planner.cpp Signature.cpp Traits.cpp
  LINK ConvAlgorithms)
# It runs thousands of times for a plan, and needs vectorizing.
set_source_files_properties(Correction.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off" SKIP_PRECOMPILE_HEADERS ON)
