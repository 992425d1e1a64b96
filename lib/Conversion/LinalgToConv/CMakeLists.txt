conv_add_library(ConvLinalgToConv MLIR
  AbsorbBuffers.cpp
  AbsorbConsumers.cpp
  AbsorbConversions.cpp
  AbsorbViews.cpp
  ChannelTiles.cpp
  Draft.cpp
  Elementwise.cpp
  EpilogueComposer.cpp
  Gather.cpp
  Geometry.cpp
  LinalgToConv.cpp
  Product.cpp
  RecoverBackwardData.cpp
  Reshape.cpp
  ResultSpace.cpp
  View.cpp
  LINK ConvDialect)
