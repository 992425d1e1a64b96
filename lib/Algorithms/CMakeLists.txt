conv_add_library(ConvAlgorithms MLIR
  Config.cpp Correlation.cpp Epilogue.cpp Exchange.cpp Feed.cpp GatherTiling.cpp
  Kernel.cpp LaneSum.cpp Launcher.cpp LdsLayout.cpp Packing.cpp PatchTiling.cpp
  Precision.cpp Problem.cpp ProductKernel.cpp ProductOperands.cpp ProductSearch.cpp
  ProductSolvers.cpp ProductWork.cpp Solver.cpp SplitSum.cpp Spread.cpp
  StencilKernel.cpp StencilSolvers.cpp StencilWork.cpp SweepTiling.cpp Tensor.cpp
  TileProduct.cpp Tiling.cpp TokenChain.cpp Variants.cpp Winograd.cpp WinogradFused.cpp
  WinogradKernel.cpp WinogradUnfused.cpp Work.cpp
  LINK ConvDialect ConvTileDialect)
