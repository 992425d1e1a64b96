conv_add_library(ConvSimulator LLVM OWN_HEADERS
  CodeObject.cpp
  Launch.cpp
  Memory.cpp
  Isa/Assembly.cpp
  Isa/Atomics.cpp
  Isa/BufferAddressing.cpp
  Isa/ControlOps.cpp
  Isa/ConversionOps.cpp
  Isa/CrossLaneOps.cpp
  Isa/Decoder.cpp
  Isa/Disassembler.cpp
  Isa/FloatOps.cpp
  Isa/GlobalOps.cpp
  Isa/IntegerOps.cpp
  Isa/LdsOps.cpp
  Isa/MatrixOps.cpp
  Isa/Numbers.cpp
  Isa/ScalarOps.cpp
  Isa/Transfer.cpp
  Isa/VectorAlu.cpp
  Isa/VectorDecoder.cpp
  Isa/WaitStates.cpp
  Machine/Dispatch.cpp
  Machine/GlobalView.cpp
  Machine/Lds.cpp
  Machine/Step.cpp
  Machine/Workgroup.cpp
  Timing/AccessCost.cpp
  Timing/Chip.cpp
  Timing/ComputeUnit.cpp
  Timing/MemoryPath.cpp
  Timing/Report.cpp
  Timing/Sample.cpp
  Timing/Timer.cpp
  Timing/Tracer.cpp
  LINK ConvTarget)
target_include_directories(ConvSimulator PRIVATE .)
target_precompile_headers(ConvSimulator PRIVATE Precompiled.h)
# Each instruction rounds as the ISA says, so the compiler may not fuse. Registers
# hold floats as integers. A loop over lanes that stays scalar is only slower.
target_compile_options(ConvSimulator PRIVATE -O2 -ffp-contract=off -fno-math-errno
  -fno-strict-aliasing -Wno-pass-failed -Wno-psabi -fpch-instantiate-templates)

include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"x86-64-v3\"); }"
  CONV_HOST_HAS_AVX2)
option(CONV_SIMULATOR_AVX2 "Build the simulator for CPUs with AVX2" ${CONV_HOST_HAS_AVX2})
if(CONV_SIMULATOR_AVX2)
  target_compile_options(ConvSimulator PRIVATE -march=x86-64-v3)
endif()

add_library(conv-hip-sim SHARED Hip/HipDevice.cpp Hip/HipMemory.cpp Hip/HipModule.cpp
  Hip/MlirRuntime.cpp)
target_include_directories(conv-hip-sim PRIVATE .)
target_link_libraries(conv-hip-sim PRIVATE ConvSimulator)
target_link_options(conv-hip-sim PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
