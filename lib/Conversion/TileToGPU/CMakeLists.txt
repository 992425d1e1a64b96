conv_add_library(ConvTileToGPU MLIR
  AMDGPU.cpp Arithmetic.cpp Backend.cpp Carried.cpp Contraction.cpp IndexEmitter.cpp Interleave.cpp
  KernelLowering.cpp MemoryLowering.cpp NVVM.cpp Pieces.cpp Registers.cpp TileToGPU.cpp
  LINK ConvTileDialect)
