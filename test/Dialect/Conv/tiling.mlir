// RUN: conv-opt %s --split-input-file --transform-interpreter --canonicalize --cse \
// RUN:   | FileCheck %s

// CHECK-LABEL: func @channels_and_positions
//       CHECK:   scf.forall (%[[K:.+]], %[[W:.+]]) in (3, 2)
//       CHECK:     %[[PADDED:.+]] = tensor.pad %arg0 low[0, 0, 1] high[0, 0, 1]
//       CHECK:     %[[START:.+]] = affine.apply #{{.*}}(%[[W]])
//       CHECK:     %[[PATCH:.+]] = tensor.extract_slice %[[PADDED]][0, 0, %[[START]]] [2, 4, 9]
//       CHECK:     conv.forward ins(%[[PATCH]], %{{.*}} : tensor<2x4x9xf32>, tensor<2x4x3xf32>)
//  CHECK-SAME:       layout = ncw strides = [2] epilogue(%{{.*}}[k] : tensor<2xf32>)
func.func @channels_and_positions(%a: tensor<2x4x16xf32>, %b: tensor<6x4x3xf32>, %r: tensor<2x6x8xf32>, %bias: tensor<6xf32>) -> tensor<2x6x8xf32> {
  %0 = conv.forward ins(%a, %b : tensor<2x4x16xf32>, tensor<6x4x3xf32>) outs(%r : tensor<2x6x8xf32>)
      layout = ncw strides = [2] pad_low = [1] pad_high = [1] epilogue(%bias[k] : tensor<6xf32>) {
  ^bb0(%sum: f32, %element: f32):
    %biased = arith.addf %sum, %element : f32
    conv.yield %biased : f32
  }
  return %0 : tensor<2x6x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %conv = transform.structured.match ops{["conv.forward"]} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %conv tile_sizes [0, 2, 4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @images_and_groups
//       CHECK:   conv.backward_data ins({{.*}} : tensor<1x4x6xf32>, tensor<4x3x3xf32>) outs(%{{.*}} : tensor<1x2x3x?xf32>)
//  CHECK-SAME:     groups = 2
func.func @images_and_groups(%a: tensor<2x8x6xf32>, %b: tensor<8x3x3xf32>, %r: tensor<2x4x3x?xf32>) -> tensor<2x4x3x?xf32> {
  %0 = conv.backward_data ins(%a, %b : tensor<2x8x6xf32>, tensor<8x3x3xf32>) outs(%r : tensor<2x4x3x?xf32>)
      layout = (x = ngcw, w = kcw, y = nkw) groups = 4
  return %0 : tensor<2x4x3x?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %conv = transform.structured.match ops{["conv.backward_data"]} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %conv tile_sizes [1, 2, 0, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @taps_of_a_memref
//       CHECK:   conv.backward_weights ins({{.*}} : memref<2x4x8xf32, {{.*}}>, memref<2x6x6xf32>)
//  CHECK-SAME:     outs(%{{.*}} : memref<6x4x2xf32, {{.*}}>) layout = ncw dilations = [2]{{$}}
func.func @taps_of_a_memref(%a: memref<2x4x12xf32>, %b: memref<2x6x6xf32>, %r: memref<6x4x4xf32>) {
  conv.backward_weights ins(%a, %b : memref<2x4x12xf32>, memref<2x6x6xf32>) outs(%r : memref<6x4x4xf32>)
      layout = ncw dilations = [2]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %conv = transform.structured.match ops{["conv.backward_weights"]} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %conv tile_sizes [0, 0, 2]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// The slice starts at zero, but its size is another tensor's.
// CHECK-LABEL: func @first_images_are_fused(
//       CHECK:   %[[X:.+]] = tensor.extract_slice %arg0[0, 0, 0] [%[[COUNT:[a-z_0-9]+]], 4, 8]
//       CHECK:   conv.forward ins(%[[X]],
func.func @first_images_are_fused(%a: tensor<?x4x8xf32>, %b: tensor<6x4x3xf32>, %r: tensor<?x6x6xf32>,
                                  %few: tensor<?x6x6xf32>) -> tensor<?x6x6xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %few, %zero : tensor<?x6x6xf32>
  %0 = conv.forward ins(%a, %b : tensor<?x4x8xf32>, tensor<6x4x3xf32>) outs(%r : tensor<?x6x6xf32>) layout = ncw
  %1 = scf.execute_region -> tensor<?x6x6xf32> {
    %first = tensor.extract_slice %0[0, 0, 0] [%count, 6, 6] [1, 1, 1] : tensor<?x6x6xf32> to tensor<?x6x6xf32>
    scf.yield %first : tensor<?x6x6xf32>
  }
  return %1 : tensor<?x6x6xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %conv = transform.structured.match ops{["conv.forward"]} in %root : (!transform.any_op) -> !transform.any_op
    %region = transform.structured.match ops{["scf.execute_region"]} in %root : (!transform.any_op) -> !transform.any_op
    %fused, %new = transform.structured.fuse_into_containing_op %conv into %region
        : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
