// RUN: conv-opt %s --tile-to-gpu --split-input-file --verify-diagnostics

// expected-error @below {{gpu.module needs a 'conv.target' string attribute}}
gpu.module @no_target {
gpu.func @kernel() kernel {
  tile.sync barrier
  gpu.return
}
}

// -----

// expected-error @below {{unknown target 'gfx9000'}}
gpu.module @gfx9000 attributes {conv.target = "gfx9000"} {
gpu.func @unknown_target() kernel {
  tile.sync barrier
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
// expected-error @below {{must have one block, and take only memrefs and scalars}}
gpu.func @index_argument(%size: index) kernel {
  tile.sync barrier
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @loop_not_pipelined() kernel {
  %c0 = arith.constant 0 : index
  // expected-error @below {{must go through tile-pipeline first}}
  tile.loop %c0 {block = 0, max_steps = 0, stages = 0} fetch {} stage {} compute {
  ^bb0(%step: index):
    tile.yield
  }
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @foreign_op(%x: memref<f32>) kernel {
  tile.sync barrier
  // expected-error @below {{cannot stand in a kernel of tile ops}}
  %0 = memref.load %x[] : memref<f32>
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @loop_carries_a_scalar(%n: i32) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @below {{must count in index and carry only tiles}}
  %0 = scf.for %step = %c0 to %c1 step %c1 iter_args(%m = %n) -> i32 {
    tile.sync barrier
    scf.yield %m : i32
  }
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @lds_not_declared() kernel {
  // expected-error @below {{needs a kernel with tile.lds_bytes}}
  %lds = tile.lds 0 swizzle 0 : !tile.buffer<f16>
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @tile_too_large() kernel {
  tile.sync barrier
  // expected-error @below {{a tile has at most 16384 elements}}
  %tile = arith.constant dense<0.0> : vector<16385xf32>
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @sync_of_another_vendor() kernel {
  // expected-error @below {{gfx942 has no wait_products}}
  tile.sync wait_products
  gpu.return
}
}

// -----

gpu.module @sm_90 attributes {conv.target = "sm_90"} {
gpu.func @copy_out_of_lds(%x: memref<4096xf16>) kernel
    attributes {tile.lds_bytes = 1024} {
  %c0 = arith.constant 0 : index
  %lane = gpu.lane_id upper_bound 32
  %x_buffer = tile.global %x[%c0] {alignment = 16} : memref<4096xf16> to !tile.buffer<f16>
  %lds = tile.lds 0 swizzle 0 : !tile.buffer<f16>
  %global = tile.view %x_buffer[%lane] at affine_map<(i)[lane] -> (lane * 8 + i)>
      where affine_set<(i)[lane] : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<8xf16>>
  %shared = tile.view %lds[%lane] at affine_map<(i)[lane] -> (lane * 8 + i)>
      where affine_set<(i)[lane] : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<8xf16>>
  // expected-error @below {{must go from global memory to LDS}}
  tile.copy %shared to %global : !tile.view<vector<8xf16>>
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @product_not_in_the_list() kernel {
  %a = arith.constant dense<1.0> : vector<1x1x1x4xf16>
  %b = arith.constant dense<1.0> : vector<1x1x1x4xf16>
  %c = arith.constant dense<1.0> : vector<1x1x1x4xf32>
  // expected-error @below {{names product 99, but gfx942 has only}}
  %d = tile.mma 99 %a, %b into %c : vector<1x1x1x4xf16>, vector<1x1x1x4xf16> into vector<1x1x1x4xf32>
  gpu.return
}
}

// -----

gpu.module @gfx942 attributes {conv.target = "gfx942"} {
gpu.func @fragment_too_shallow() kernel {
  %a = arith.constant dense<1.0> : vector<1x1x1x2xf16>
  %b = arith.constant dense<1.0> : vector<1x1x1x2xf16>
  %c = arith.constant dense<1.0> : vector<1x1x1x4xf32>
  // expected-error @below {{has tiles that do not fit its product instruction}}
  %d = tile.mma 5 %a, %b into %c : vector<1x1x1x2xf16>, vector<1x1x1x2xf16> into vector<1x1x1x4xf32>
  gpu.return
}
}

// -----

gpu.module @sm_90 attributes {conv.target = "sm_90"} {
gpu.func @rows_that_wgmma_cannot_step() kernel
    attributes {tile.lds_bytes = 16384} {
  %lds = tile.lds 0 swizzle 0 : !tile.buffer<f16>
  %a = tile.view %lds[] at affine_map<(z, t, row, k) -> (row * 72 + k)>
      where affine_set<(z, t, row, k) : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<1x1x64x64xf16>>
  %b = tile.view %lds[] at affine_map<(z, t, row, k) -> (4096 + row * 72 + k)>
      where affine_set<(z, t, row, k) : (0 >= 0)>
      : !tile.buffer<f16> to !tile.view<vector<1x1x16x64xf16>>
  %c = arith.constant dense<0.0> : vector<1x1x1x8xf32>
  // expected-error @below {{has views that its product instruction cannot read}}
  %d = tile.mma 6 %a, %b into %c
      : !tile.view<vector<1x1x64x64xf16>>, !tile.view<vector<1x1x16x64xf16>> into vector<1x1x1x8xf32>
  gpu.return
}
}

// -----

gpu.module @reciprocal_in_a_loop attributes {conv.target = "gfx942"} {
gpu.func @kernel(%part: i32) kernel {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %step = %c1 to %c4 step %c1 {
    // expected-error @below {{must stand directly in its kernel}}
    tile.reciprocal %step is %part, %part
  }
  gpu.return
}
}
