// RUN: %python %S/../Conversion/Import/Inputs/compare.py %s

// Forms that torch-mlir leaves around its convolutions.

#same = affine_map<(i, j) -> (i, j)>

func.func @float_comes_from_a_size(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %one = arith.constant 1 : index
  %size = tensor.dim %x, %one : tensor<?x?xf32>
  %wide = arith.index_cast %size : index to i64
  %count = arith.sitofp %wide : i64 to f32
  %scalar = tensor.from_elements %count : tensor<f32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> ()>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%scalar : tensor<f32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%divisor: f32, %element: f32):
    %0 = arith.divf %element, %divisor : f32
    %1 = arith.addf %0, %count : f32
    linalg.yield %1 : f32
  } -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @shape_is_a_tensor(%x: tensor<?x4x?xf32>) -> tensor<?x2x?xf32> {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %first = tensor.dim %x, %zero : tensor<?x4x?xf32>
  %last = tensor.dim %x, %two : tensor<?x4x?xf32>
  %twice = arith.muli %first, %two : index
  %shape = tensor.from_elements %last, %two, %twice : tensor<3xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?x4x?xf32>, tensor<3xindex>) -> tensor<?x2x?xf32>
  %negated = linalg.negf ins(%y : tensor<?x2x?xf32>) outs(%y : tensor<?x2x?xf32>) -> tensor<?x2x?xf32>
  return %negated : tensor<?x2x?xf32>
}

func.func @body_has_an_assertion(%x: tensor<3x5xf32>) -> tensor<3x5xf32> {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %y = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<3x5xf32>) {
  ^bb0(%element: f32):
    %holds = arith.cmpf one, %element, %zero : f32
    cf.assert %holds, "an element is zero"
    %0 = arith.divf %one, %element : f32
    linalg.yield %0 : f32
  } -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

func.func @negative_integer_is_read_as_unsigned(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zero = arith.constant 0 : index
  %five = arith.constant 5 : i32
  %size = tensor.dim %x, %zero : tensor<?xi32>
  %narrow = arith.index_cast %size : index to i32
  %negative = arith.subi %narrow, %five : i32
  %larger = arith.maxui %negative, %five : i32
  %y = linalg.fill ins(%larger : i32) outs(%x : tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
