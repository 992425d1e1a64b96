// RUN: conv-opt %s --conv-import --verify-diagnostics | FileCheck %s --implicit-check-not=conv.
// RUN: conv-opt %s --conv-import=matmuls --verify-diagnostics | FileCheck %s --check-prefix=MATMULS

// A block without a convolution keeps even its dead code.
// CHECK-LABEL: func @other_ops_pass_in_silence(
//       CHECK:   arith.addi
//       CHECK:   linalg.matmul
//       CHECK:   linalg.pooling_nwc_max
// MATMULS-LABEL: func @other_ops_pass_in_silence(
//       MATMULS:   conv.forward {{.*}} layout = (x = nc, w = ck, y = nk)
func.func @other_ops_pass_in_silence(%a: memref<4x5xf32>, %b: memref<5x6xf32>, %c: memref<4x6xf32>,
                                     %x: memref<1x8x2xf32>, %window: memref<3xf32>, %y: memref<1x6x2xf32>) {
  %one = arith.constant 1 : i32
  %dead = arith.addi %one, %one : i32
  linalg.matmul ins(%a, %b : memref<4x5xf32>, memref<5x6xf32>) outs(%c : memref<4x6xf32>)
  linalg.pooling_nwc_max ins(%x, %window : memref<1x8x2xf32>, memref<3xf32>) outs(%y : memref<1x6x2xf32>)
  return
}

func.func @types(%doubles: memref<8xf64>, %floats: memref<8xf32>, %halves: memref<8xf16>, %bytes: memref<8xi8>,
                 %longs: memref<1xi64>, %sum: memref<1xf32>, %wide: memref<1xf64>, %point: i64) {
  // expected-remark @below {{not imported as a convolution: x holds f64; an input holds f32}}
  linalg.conv_1d ins(%doubles, %doubles : memref<8xf64>, memref<8xf64>) outs(%wide : memref<1xf64>)
  // expected-remark @below {{the inputs hold f32 and f16; only 8-bit floats may differ}}
  linalg.conv_1d ins(%floats, %halves : memref<8xf32>, memref<8xf16>) outs(%sum : memref<1xf32>)
  // expected-remark @below {{it accumulates in i64; a conv op has 32 bits}}
  linalg.conv_1d ins(%bytes, %bytes : memref<8xi8>, memref<8xi8>) outs(%longs : memref<1xi64>)
  // expected-remark @below {{a factor comes from 'arith.sitofp', not from an input that is at most widened}}
  linalg.conv_1d ins(%bytes, %bytes : memref<8xi8>, memref<8xi8>) outs(%sum : memref<1xf32>)
  return
}

#window = {
      indexing_maps = [affine_map<(o, f) -> (o + f)>,
                       affine_map<(o, f) -> (f)>,
                       affine_map<(o, f) -> (o)>],
      iterator_types = ["parallel", "reduction"]}

func.func @bodies(%x: memref<8xf32>, %w: memref<3xf32>, %y: memref<6xf32>, %bytes: memref<8xi8>, %taps: memref<3xi8>, %sums: memref<6xi32>) {
  // expected-remark @below {{the body does not just add a product to the result}}
  linalg.generic #window ins(%x, %w : memref<8xf32>, memref<3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %best: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.maximumf %best, %product : f32
    linalg.yield %next : f32
  }
  // expected-remark @below {{a zero point is neither a constant nor one i32 for the whole tensor}}
  linalg.generic #window ins(%bytes, %taps : memref<8xi8>, memref<3xi8>) outs(%sums : memref<6xi32>) {
  ^bb0(%a: i8, %b: i8, %sum: i32):
    %wide_a = arith.extsi %a : i8 to i32
    %wide_b = arith.extsi %b : i8 to i32
    %difference = arith.subi %wide_a, %wide_b : i32
    %product = arith.muli %difference, %wide_b : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  }
  return
}

func.func @maps(%x: memref<8xf32>, %w: memref<3xf32>, %y: memref<6xf32>, %local: memref<6x3xf32>, %square: memref<8x6xf32>,
                %diagonal: memref<3x3xf32>, %cube: memref<4x4x4x4xf32>, %taps: memref<2x2x2x2xf32>, %corners: memref<3x3x3x3xf32>) {
  // expected-remark @below {{the input is read at 'd0 floordiv 2 + d1', which is not `position * stride + tap * dilation`}}
  linalg.generic {
      indexing_maps = [affine_map<(o, f) -> (o floordiv 2 + f)>,
                       affine_map<(o, f) -> (f)>,
                       affine_map<(o, f) -> (o)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %w : memref<8xf32>, memref<3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  // expected-remark @below {{the filter changes with the position in 'd0 + d1'}}
  linalg.generic {
      indexing_maps = [affine_map<(o, f) -> (o + f)>,
                       affine_map<(o, f) -> (o, f)>,
                       affine_map<(o, f) -> (o)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %local : memref<8xf32>, memref<6x3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  // expected-remark @below {{loop d0 indexes two axes of the input}}
  linalg.generic {
      indexing_maps = [affine_map<(o, f) -> (o + f, o)>,
                       affine_map<(o, f) -> (f)>,
                       affine_map<(o, f) -> (o)>],
      iterator_types = ["parallel", "reduction"]} ins(%square, %w : memref<8x6xf32>, memref<3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  // expected-remark @below {{loop d2 is no batch, group, channel, position or tap}}
  linalg.generic {
      indexing_maps = [affine_map<(o, f, r) -> (o + f, r)>,
                       affine_map<(o, f, r) -> (f)>,
                       affine_map<(o, f, r) -> (o)>],
      iterator_types = ["parallel", "reduction", "reduction"]} ins(%square, %w : memref<8x6xf32>, memref<3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  // expected-remark @below {{the filter and the result must have one loop for each axis}}
  linalg.generic {
      indexing_maps = [affine_map<(o, f) -> (o + f)>,
                       affine_map<(o, f) -> (f, f)>,
                       affine_map<(o, f) -> (o)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %diagonal : memref<8xf32>, memref<3x3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  // expected-remark @below {{there are 4 spatial axes; a convolution has 1 to 3}}
  linalg.generic {
      indexing_maps = [affine_map<(a, b, c, d, e, f, g, h) -> (a + e, b + f, c + g, d + h)>,
                       affine_map<(a, b, c, d, e, f, g, h) -> (e, f, g, h)>,
                       affine_map<(a, b, c, d, e, f, g, h) -> (a, b, c, d)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "reduction"]}
      ins(%cube, %taps : memref<4x4x4x4xf32>, memref<2x2x2x2xf32>) outs(%corners : memref<3x3x3x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  return
}

func.func @blocked_channels(%x: memref<8xf32>, %w: memref<2x3x4xf32>, %y: memref<2x6x4xf32>) {
  // expected-remark @below {{there are 0 group loops and 2 output channel loops; each can be one at most}}
  linalg.generic {
      indexing_maps = [affine_map<(b, o, k, f) -> (o + f)>,
                       affine_map<(b, o, k, f) -> (b, f, k)>,
                       affine_map<(b, o, k, f) -> (b, o, k)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%x, %w : memref<8xf32>, memref<2x3x4xf32>) outs(%y : memref<2x6x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  return
}

func.func @dynamic_groups(%x: memref<1x8x?xf32>, %w: memref<3x?xf32>, %y: memref<1x6x?xf32>) {
  // expected-remark @below {{the number of groups is dynamic}}
  linalg.depthwise_conv_1d_nwc_wc ins(%x, %w : memref<1x8x?xf32>, memref<3x?xf32>) outs(%y : memref<1x6x?xf32>)
  return
}

func.func @tosa_16_bits(%x: tensor<1x4x4x2xi16>, %w: tensor<3x1x1x2xi8>, %bias: tensor<3xi48>,
                        %x_zero: tensor<1xi16>, %w_zero: tensor<1xi8>) -> tensor<1x4x4x3xi48> {
  // expected-remark @below {{not imported as a convolution: x holds i16}}
  %0 = tosa.conv2d %x, %w, %bias, %x_zero, %w_zero
      {acc_type = i48, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<1x4x4x2xi16>, tensor<3x1x1x2xi8>, tensor<3xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x4x4x3xi48>
  return %0 : tensor<1x4x4x3xi48>
}

// Unreachable code may hold a value that is its own source.
func.func @cycle(%w: tensor<1xf32>, %y: tensor<4xf32>) {
  return
^unreachable:
  %0 = linalg.abs ins(%y : tensor<4xf32>) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.conv_1d ins(%y, %w : tensor<4xf32>, tensor<1xf32>) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
  return
}

func.func @zero_point_is_no_byte(%x: tensor<1x5x5x2xi8>, %w: tensor<3x3x2x4xi8>, %init: tensor<1x3x3x4xi32>,
                                 %points: tensor<i32>) -> (tensor<1x3x3x4xi32>, tensor<1x3x3x4xi32>) {
  %zero = arith.constant 0 : i32
  %large = arith.constant 200 : i32
  %loaded = tensor.extract %points[] : tensor<i32>
  // expected-remark @below {{a zero point is 200; a conv op needs one from -128 to 127}}
  %0 = linalg.conv_2d_nhwc_hwcf_q ins(%x, %w, %large, %zero : tensor<1x5x5x2xi8>, tensor<3x3x2x4xi8>, i32, i32)
      outs(%init : tensor<1x3x3x4xi32>) -> tensor<1x3x3x4xi32>
  // expected-remark @below {{a loaded zero point might not be from -128 to 127; widen it from a byte, or clamp it}}
  %1 = linalg.conv_2d_nhwc_hwcf_q ins(%x, %w, %zero, %loaded : tensor<1x5x5x2xi8>, tensor<3x3x2x4xi8>, i32, i32)
      outs(%init : tensor<1x3x3x4xi32>) -> tensor<1x3x3x4xi32>
  return %0, %1 : tensor<1x3x3x4xi32>, tensor<1x3x3x4xi32>
}
