conv_add_library(ConvDialect MLIR
  Canonicalize.cpp
  ConvDialect.cpp
  ConvOps.cpp
  PlanAttr.cpp
  ScalarOps.cpp
  Spec.cpp
  SpecRules.cpp
  Syntax.cpp
  Verifier.cpp ZeroPoints.cpp)

set(suffixes h cpp)
set(kinds decls defs)
set(stem Dialect/Conv/Conv)
foreach(suffix kind IN ZIP_LISTS suffixes kinds)
  conv_tablegen(ConvDialect ${stem}Base.td ${stem}Dialect.${suffix}.inc -gen-dialect-${kind})
  conv_tablegen(ConvDialect ${stem}Base.td ${stem}Enums.${suffix}.inc -gen-enum-${kind})
  conv_tablegen(ConvDialect ${stem}Base.td ${stem}Attrs.${suffix}.inc -gen-attrdef-${kind})
  conv_tablegen(ConvDialect ${stem}Interfaces.td ${stem}Interfaces.${suffix}.inc
    -gen-op-interface-${kind})
  conv_tablegen(ConvDialect ${stem}Ops.td ${stem}Ops.${suffix}.inc -gen-op-${kind})
endforeach()

add_subdirectory(Transforms)
