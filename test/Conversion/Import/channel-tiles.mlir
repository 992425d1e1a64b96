// RUN: conv-opt %s --conv-import --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tensor.pad
// RUN: %python %S/Inputs/compare.py %s

// The first two functions are output of iree-opt 3.14, whose
// convert-conv-to-channels-last had a tiling factor of 4.

#image = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d4, d2 + d5, d3 + d6, d7)>
#filter = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d1, d4, d5, d6, d7, d8)>
#result = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1, d2, d3, d8)>
#same = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#strided = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d4, d2 * 2 + d5, d3 * 2 + d6, d7)>

// CHECK-LABEL: func @packs_cancel(
//       CHECK:   conv.forward ins(%arg0, %arg1 {{.*}} layout = nchw pad_low = [1, 1]
//       CHECK:     arith.maximumf
//       CHECK:   conv.forward {{.*}} layout = nchw
func.func @packs_cancel(%arg0: tensor<2x8x6x6xf32>, %arg1: tensor<12x8x3x3xf32>, %arg2: tensor<12xf32>, %arg3: tensor<8x12x1x1xf32>) -> tensor<2x8x6x6xf32> {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = tensor.empty() : tensor<2x2x6x6x4xf32>
  %pack = linalg.pack %arg0 inner_dims_pos = [1] inner_tiles = [4] into %0 : tensor<2x8x6x6xf32> -> tensor<2x2x6x6x4xf32>
  %padded = tensor.pad %pack low[0, 0, 1, 1, 0] high[0, 0, 1, 1, 0] {
  ^bb0(%arg4: index, %arg5: index, %arg6: index, %arg7: index, %arg8: index):
    tensor.yield %cst : f32
  } : tensor<2x2x6x6x4xf32> to tensor<2x2x8x8x4xf32>
  %1 = tensor.empty() : tensor<2x12x6x6xf32>
  %broadcasted = linalg.broadcast ins(%arg2 : tensor<12xf32>) outs(%1 : tensor<2x12x6x6xf32>) dimensions = [0, 2, 3]
  %2 = tensor.empty() : tensor<3x2x3x3x4x4xf32>
  %pack_0 = linalg.pack %arg1 inner_dims_pos = [1, 0] inner_tiles = [4, 4] into %2 : tensor<12x8x3x3xf32> -> tensor<3x2x3x3x4x4xf32>
  %3 = tensor.empty() : tensor<2x3x6x6x4xf32>
  %pack_1 = linalg.pack %broadcasted inner_dims_pos = [1] inner_tiles = [4] into %3 : tensor<2x12x6x6xf32> -> tensor<2x3x6x6x4xf32>
  %4 = linalg.generic {indexing_maps = [#image, #filter, #result], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "reduction", "parallel"]}
      ins(%padded, %pack_0 : tensor<2x2x8x8x4xf32>, tensor<3x2x3x3x4x4xf32>) outs(%pack_1 : tensor<2x3x6x6x4xf32>) {
  ^bb0(%in: f32, %in_3: f32, %out: f32):
    %12 = arith.mulf %in, %in_3 : f32
    %13 = arith.addf %out, %12 : f32
    linalg.yield %13 : f32
  } -> tensor<2x3x6x6x4xf32>
  %5 = tensor.empty() : tensor<2x3x6x6x4xf32>
  %6 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
      ins(%4 : tensor<2x3x6x6x4xf32>) outs(%5 : tensor<2x3x6x6x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %12 = arith.maximumf %in, %cst : f32
    linalg.yield %12 : f32
  } -> tensor<2x3x6x6x4xf32>
  %7 = tensor.empty() : tensor<2x3x1x1x4x4xf32>
  %pack_2 = linalg.pack %arg3 inner_dims_pos = [1, 0] inner_tiles = [4, 4] into %7 : tensor<8x12x1x1xf32> -> tensor<2x3x1x1x4x4xf32>
  %8 = tensor.empty() : tensor<2x2x6x6x4xf32>
  %9 = linalg.fill ins(%cst : f32) outs(%8 : tensor<2x2x6x6x4xf32>) -> tensor<2x2x6x6x4xf32>
  %10 = linalg.generic {indexing_maps = [#image, #filter, #result], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "reduction", "parallel"]}
      ins(%6, %pack_2 : tensor<2x3x6x6x4xf32>, tensor<2x3x1x1x4x4xf32>) outs(%9 : tensor<2x2x6x6x4xf32>) {
  ^bb0(%in: f32, %in_3: f32, %out: f32):
    %12 = arith.mulf %in, %in_3 : f32
    %13 = arith.addf %out, %12 : f32
    linalg.yield %13 : f32
  } -> tensor<2x2x6x6x4xf32>
  %11 = tensor.empty() : tensor<2x8x6x6xf32>
  %unpack = linalg.unpack %10 inner_dims_pos = [1] inner_tiles = [4] into %11 : tensor<2x2x6x6x4xf32> -> tensor<2x8x6x6xf32>
  return %unpack : tensor<2x8x6x6xf32>
}

// CHECK-LABEL: func @one_tile_of_inputs(
//       CHECK:   conv.forward ins(%arg0, %arg1 {{.*}} layout = nchw strides = [2, 2]
func.func @one_tile_of_inputs(%arg0: tensor<1x4x8x8xf32>, %arg1: tensor<8x4x3x3xf32>) -> tensor<1x8x3x3xf32> {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = tensor.empty() : tensor<1x8x8x4xf32>
  %transposed = linalg.transpose ins(%arg0 : tensor<1x4x8x8xf32>) outs(%0 : tensor<1x8x8x4xf32>) permutation = [0, 2, 3, 1]
  %expanded = tensor.expand_shape %transposed [[0], [1, 2], [3], [4]] output_shape [1, 1, 8, 8, 4] : tensor<1x8x8x4xf32> into tensor<1x1x8x8x4xf32>
  %1 = tensor.empty() : tensor<2x1x3x3x4x4xf32>
  %pack = linalg.pack %arg1 inner_dims_pos = [1, 0] inner_tiles = [4, 4] into %1 : tensor<8x4x3x3xf32> -> tensor<2x1x3x3x4x4xf32>
  %2 = tensor.empty() : tensor<1x2x3x3x4xf32>
  %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<1x2x3x3x4xf32>) -> tensor<1x2x3x3x4xf32>
  %4 = linalg.generic {indexing_maps = [#strided, #filter, #result], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "reduction", "parallel"]}
      ins(%expanded, %pack : tensor<1x1x8x8x4xf32>, tensor<2x1x3x3x4x4xf32>) outs(%3 : tensor<1x2x3x3x4xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %6 = arith.mulf %in, %in_0 : f32
    %7 = arith.addf %out, %6 : f32
    linalg.yield %7 : f32
  } -> tensor<1x2x3x3x4xf32>
  %5 = tensor.empty() : tensor<1x8x3x3xf32>
  %unpack = linalg.unpack %4 inner_dims_pos = [1] inner_tiles = [4] into %5 : tensor<1x2x3x3x4xf32> -> tensor<1x8x3x3xf32>
  return %unpack : tensor<1x8x3x3xf32>
}

// CHECK-LABEL: func @arguments_are_tiled(
//       CHECK:   linalg.unpack %arg0
//       CHECK:   linalg.unpack %arg1
//       CHECK:   conv.forward {{.*}} pad_low = [1] groups = 6
//       CHECK:   linalg.pack
func.func @arguments_are_tiled(%x: tensor<2x3x7x2xf32>, %w: tensor<3x2x2xf32>) -> tensor<2x3x7x2xf32> {
  %padded = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 0, 0] {
  ^bb0(%n: index, %g: index, %o: index, %t: index):
    %zero = arith.constant 0.0 : f32
    tensor.yield %zero : f32
  } : tensor<2x3x7x2xf32> to tensor<2x3x8x2xf32>
  %init = arith.constant dense<0.0> : tensor<2x3x7x2xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(t, n, g, o, f) -> (n, g, o + f, t)>,
                                        affine_map<(t, n, g, o, f) -> (g, f, t)>,
                                        affine_map<(t, n, g, o, f) -> (n, g, o, t)>],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
      ins(%padded, %w : tensor<2x3x8x2xf32>, tensor<3x2x2xf32>) outs(%init : tensor<2x3x7x2xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<2x3x7x2xf32>
  return %y : tensor<2x3x7x2xf32>
}

// CHECK-LABEL: func @outer_axes_are_permuted(
//       CHECK:   conv.forward ins(%arg0, %arg1 {{.*}} layout = (x = nwc, w = wck, y = nkw)
func.func @outer_axes_are_permuted(%x: tensor<2x7x4xf32>, %w: tensor<3x4x6xf32>, %bias: tensor<6xf32>)
    -> tensor<2x6x5xf32> {
  %0 = tensor.empty() : tensor<2x2x7x2xf32>
  %image = linalg.pack %x outer_dims_perm = [0, 2, 1] inner_dims_pos = [2] inner_tiles = [2] into %0
      : tensor<2x7x4xf32> -> tensor<2x2x7x2xf32>
  %1 = tensor.empty() : tensor<2x2x3x2x3xf32>
  %filter = linalg.pack %w outer_dims_perm = [2, 1, 0] inner_dims_pos = [1, 2] inner_tiles = [2, 3] into %1
      : tensor<3x4x6xf32> -> tensor<2x2x3x2x3xf32>
  %tiles = tensor.expand_shape %bias [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %2 = tensor.empty() : tensor<2x2x5x3xf32>
  %init = linalg.broadcast ins(%tiles : tensor<2x3xf32>) outs(%2 : tensor<2x2x5x3xf32>) dimensions = [0, 2]
  %y = linalg.generic {indexing_maps = [affine_map<(n, k, o, c, f, i, j) -> (n, c, o + f, i)>,
                                        affine_map<(n, k, o, c, f, i, j) -> (k, c, f, i, j)>,
                                        affine_map<(n, k, o, c, f, i, j) -> (n, k, o, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "parallel"]}
      ins(%image, %filter : tensor<2x2x7x2xf32>, tensor<2x2x3x2x3xf32>) outs(%init : tensor<2x2x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %3 = arith.mulf %a, %b : f32
    %4 = arith.addf %sum, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<2x2x5x3xf32>
  %5 = tensor.empty() : tensor<2x6x5xf32>
  %result = linalg.unpack %y inner_dims_pos = [1] inner_tiles = [3] into %5 : tensor<2x2x5x3xf32> -> tensor<2x6x5xf32>
  return %result : tensor<2x6x5xf32>
}
