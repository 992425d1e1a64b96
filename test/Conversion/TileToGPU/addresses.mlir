// RUN: conv-opt %s --tile-to-gpu | conv-opt \
// RUN:   | FileCheck %s --implicit-check-not=' tile.' --implicit-check-not=buffer.load --implicit-check-not=llvm.load

gpu.module @gfx942 attributes {conv.target = "gfx942"} {

// CHECK-LABEL: func @loop_changes_only_the_scalar_offset(
//       CHECK:   %[[BYTES:.+]] = arith.constant 8192 : i32
//       CHECK:   scf.for %[[STEP:[^ ]+]] =
//       CHECK:     %[[SCALAR:.+]] = arith.muli %[[STEP]], %[[BYTES]]
//       CHECK:     rocdl.raw.ptr.buffer.load %{{[^,]+}}, %{{[^,]+}}, %[[SCALAR]],
gpu.func @loop_changes_only_the_scalar_offset(%x: memref<65536xf16>) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %lane = gpu.lane_id upper_bound 64
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<65536xf16> to !tile.buffer<f16>
  scf.for %step = %c0 to %c9 step %c1 {
    %view = tile.view %x_buffer[%lane, %step] at affine_map<(i)[lane, step] -> (step * 4096 + lane * 8 + i)>
        where affine_set<(i)[lane, step] : (0 >= 0)>
        : !tile.buffer<f16> to !tile.view<vector<8xf16>>
    %tile = tile.load %view -> vector<8xf16>
  }
  gpu.return
}

// CHECK-LABEL: func @one_gib_is_a_buffer(
//       CHECK:   rocdl.raw.ptr.buffer.load {{.*}} : vector<4xi32>
gpu.func @one_gib_is_a_buffer(%x: memref<536870912xf16>) kernel {
  %c0 = arith.constant 0 : index
  %lane = gpu.lane_id upper_bound 64
  %block = gpu.block_id x upper_bound 1048576
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<536870912xf16> to !tile.buffer<f16>
  %view = tile.view %x_buffer[%lane, %block] at affine_map<(i)[lane, block] -> (block * 512 + lane * 8 + i)>
      where affine_set<(i)[lane, block] : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<8xf16>>
  %tile = tile.load %view -> vector<8xf16>
  gpu.return
}

// CHECK-LABEL: func @past_two_gib_takes_64_bits(
//       CHECK:   %[[OFFSET:.+]] = arith.addi {{.*}} : i64
//       CHECK:   llvm.getelementptr %{{.+}}[%[[OFFSET]]]
//       CHECK:   llvm.load {{.*}} : !llvm.ptr<1> -> vector<4xi32>
gpu.func @past_two_gib_takes_64_bits(%x: memref<2147483648xf16>) kernel {
  %c0 = arith.constant 0 : index
  %lane = gpu.lane_id upper_bound 64
  %block = gpu.block_id x upper_bound 4194304
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<2147483648xf16> to !tile.buffer<f16>
  %view = tile.view %x_buffer[%lane, %block] at affine_map<(i)[lane, block] -> (block * 512 + lane * 8 + i)>
      where affine_set<(i)[lane, block] : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<8xf16>>
  %tile = tile.load %view -> vector<8xf16>
  gpu.return
}

// CHECK: llvm.mlir.global internal @plain_lds_lds() {{.*}} : !llvm.array<8192 x i8>
// CHECK-LABEL: func @plain_lds(
//   CHECK-NOT:   arith.xori
//       CHECK:   llvm.load {{.*}} : !llvm.ptr<3> -> vector<4xi32>
gpu.func @plain_lds() kernel
    attributes {tile.lds_bytes = 8192} {
  %lane = gpu.lane_id upper_bound 64
  %lds = tile.lds 0 swizzle 0 : !tile.buffer<f16>
  %view = tile.view %lds[%lane] at affine_map<(i)[lane] -> (lane * 64 + i)>
      where affine_set<(i)[lane] : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<8xf16>>
  %tile = tile.load %view -> vector<8xf16>
  gpu.return
}

// CHECK-LABEL: func @swizzled_lds(
//       CHECK:   %[[SWIZZLED:.+]] = arith.xori
//       CHECK:   llvm.getelementptr %{{.+}}[%[[SWIZZLED]]]
//       CHECK:   llvm.load {{.*}} : !llvm.ptr<3> -> vector<4xi32>
gpu.func @swizzled_lds() kernel
    attributes {tile.lds_bytes = 8192} {
  %lane = gpu.lane_id upper_bound 64
  %lds = tile.lds 0 swizzle 3 : !tile.buffer<f16>
  %view = tile.view %lds[%lane] at affine_map<(i)[lane] -> (lane * 64 + i)>
      where affine_set<(i)[lane] : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<8xf16>>
  %tile = tile.load %view -> vector<8xf16>
  gpu.return
}

// CHECK-LABEL: func @reciprocal_replaces_a_division(
//       CHECK:   llvm.intr.ctlz
//       CHECK:   arith.mului_extended
//   CHECK-NOT:   arith.divui
//       CHECK:   rocdl.raw.ptr.buffer.load
gpu.func @reciprocal_replaces_a_division(%x: memref<f32>, %size: i32, %high: i32, %low: i32) kernel {
  %c0 = arith.constant 0 : index
  %width = arith.index_castui %size : i32 to index
  tile.reciprocal %width is %high, %low
  %lane = gpu.lane_id upper_bound 64
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<f32> to !tile.buffer<f32>
  %view = tile.view %x_buffer[%lane, %width] at affine_map<(i)[lane, width] -> (lane floordiv width)>
      where affine_set<(i)[lane, width] : (0 >= 0)>
      : !tile.buffer<f32> to !tile.view<vector<1xf32>>
  %tile = tile.load %view -> vector<1xf32>
  gpu.return
}

}
