// RUN: conv-opt %s --tile-to-gpu | conv-opt \
// RUN:   | FileCheck %s --implicit-check-not=' tile.' --implicit-check-not=fmuladd --implicit-check-not=arith.mulf

gpu.module @gfx942 attributes {conv.target = "gfx942"} {

// Of two outputs with three taps each, one tap lies on an element that never exists.
// CHECK-LABEL: func @padding_is_not_multiplied(
//       CHECK:   llvm.intr.fmuladd{{.*}} -> f32
// CHECK-COUNT-2:   llvm.intr.fmuladd{{.*}} -> vector<2xf32>
gpu.func @padding_is_not_multiplied(%x: memref<4096xf32>) kernel {
  %c0 = arith.constant 0 : index
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<4096xf32> to !tile.buffer<f32>
  %view = tile.view %x_buffer[] at affine_map<(i) -> (i - 1)>
      where affine_set<(i) : (i - 1 >= 0)>
      : !tile.buffer<f32> to !tile.view<vector<4xf32>>
  %row = tile.load %view -> vector<4xf32>
  %taps = arith.constant dense<2.0> : vector<3xf32>
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  %sums = tile.contract %row, %taps into %zeros over [2, 3]
      [affine_map<(o, t) -> (o + t)>, affine_map<(o, t) -> (t)>, affine_map<(o, t) -> (o)>]
      : vector<4xf32>, vector<3xf32> into vector<2xf32>
  gpu.return
}

// Neighbouring channels lie in pairs of registers; neighbouring taps share a sum.
// CHECK-LABEL: func @channels_are_multiplied_in_pairs(
// CHECK-COUNT-6:   llvm.intr.fmuladd{{.*}} -> vector<2xf32>
gpu.func @channels_are_multiplied_in_pairs(%x: memref<4096xf32>) kernel {
  %c0 = arith.constant 0 : index
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<4096xf32> to !tile.buffer<f32>
  %view = tile.view %x_buffer[] at affine_map<(t, c) -> (t * 64 + c)> where affine_set<(t, c) : ()>
      : !tile.buffer<f32> to !tile.view<vector<3x4xf32>>
  %row = tile.load %view -> vector<3x4xf32>
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %sums = tile.contract %row, %row into %zeros over [3, 4]
      [affine_map<(t, c) -> (t, c)>, affine_map<(t, c) -> (t, c)>, affine_map<(t, c) -> (c)>]
      : vector<3x4xf32>, vector<3x4xf32> into vector<4xf32>
  gpu.return
}

// CHECK-LABEL: func @transform_multiplies_only_by_fractions(
//       CHECK:   arith.subf
//       CHECK:   llvm.intr.fmuladd
gpu.func @transform_multiplies_only_by_fractions() kernel {
  %tile = arith.constant dense<3.0> : vector<3xf32>
  %planes = tile.transform %tile along 0 by [1.0, 0.0, -1.0, 0.5, 1.0, 0.0]
      : vector<3xf32> to vector<2xf32>
  gpu.return
}

// CHECK-LABEL: func @map_repeats_its_body(
// CHECK-COUNT-3:   math.exp {{.*}} : f32
gpu.func @map_repeats_its_body() kernel {
  %tile = arith.constant dense<3.0> : vector<3xf32>
  %mapped = tile.map %tile : (vector<3xf32>) -> vector<3xf32> {
  ^bb0(%element: f32):
    %power = math.exp %element : f32
    tile.yield %power : f32
  }
  gpu.return
}

}
