# The functions with which every layer declares its library.

# Adds each folder under `parent` that has a CMakeLists.txt.
function(conv_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_library(ConvHeaders INTERFACE)
target_include_directories(ConvHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_compile_features(ConvHeaders INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
target_compile_options(ConvHeaders INTERFACE $<BUILD_INTERFACE:-Wall>)

add_library(ConvLLVM INTERFACE)
target_include_directories(ConvLLVM SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ConvLLVM INTERFACE ConvHeaders $<$<NOT:${CONV_IS_STATIC}>:LLVM>)
# The installed LLVM has no assertions, and its headers must agree with it.
target_compile_definitions(ConvLLVM INTERFACE NDEBUG)

add_library(ConvMLIR INTERFACE)
target_link_libraries(ConvMLIR INTERFACE $<$<NOT:${CONV_IS_STATIC}>:MLIR> ConvLLVM)

# Parsing headers is nine tenths of the time that a file of the compiler takes,
# and half of any other's.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
foreach(name Precompiled PrecompiledStandard)
  add_library(Conv${name} OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  target_precompile_headers(Conv${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/${name}.h)
endforeach()
target_link_libraries(ConvPrecompiled PRIVATE ConvMLIR)

# conv_add_library(name [LLVM | MLIR] [OWN_HEADERS] sources... [LINK libraries...])
# With OWN_HEADERS, the library precompiles headers of its own.
function(conv_add_library name)
  cmake_parse_arguments(ARG "LLVM;MLIR;OWN_HEADERS" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  set_property(GLOBAL APPEND PROPERTY CONV_LIBRARIES ${name})
  target_link_libraries(${name} PUBLIC ConvHeaders ${ARG_LINK})
  if(ARG_LLVM)
    target_link_libraries(${name} PUBLIC ConvLLVM)
  endif()
  if(ARG_MLIR)
    target_link_libraries(${name} PUBLIC ConvMLIR)
    target_precompile_headers(${name} REUSE_FROM ConvPrecompiled)
  elseif(NOT ARG_OWN_HEADERS)
    target_precompile_headers(${name} REUSE_FROM ConvPrecompiledStandard)
  endif()
endfunction()

# conv_tablegen(target td output flags...) generates include/conv/<output> from
# include/conv/<td> for `target` and for whatever links it.
function(conv_tablegen target td output)
  set(generated ${PROJECT_BINARY_DIR}/include/conv/${output})
  get_filename_component(folder ${generated} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${generated}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} --write-if-changed
      -I ${PROJECT_SOURCE_DIR}/include -I ${LLVM_INCLUDE_DIR}
      ${PROJECT_SOURCE_DIR}/include/conv/${td} -o ${generated} -d ${generated}.d
    DEPENDS ${PROJECT_SOURCE_DIR}/include/conv/${td}
    DEPFILE ${generated}.d)
  target_sources(${target} PRIVATE ${generated})
endfunction()
