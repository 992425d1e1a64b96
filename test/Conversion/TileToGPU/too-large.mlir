// RUN: conv-opt %s --tile-to-gpu --split-input-file --verify-diagnostics

gpu.module @view attributes {conv.target = "sm_90"} {
  gpu.func @kernel() kernel attributes {tile.lds_bytes = 16384 : i64} {
    %lds = tile.lds 0 swizzle 0 : !tile.buffer<f16>
    // expected-error @below {{gives 'vector<4x9223372036854775807xf16>'; a tile has at most 16384 elements}}
    %view = tile.view %lds[] at affine_map<(i, j) -> (i + j)> where affine_set<(i, j) : (0 >= 0)>
        : !tile.buffer<f16> to !tile.view<vector<4x9223372036854775807xf16>>
    gpu.return
  }
}

// -----

gpu.module @registers attributes {conv.target = "gfx942"} {
  gpu.func @kernel() kernel attributes {tile.lds_bytes = 16384 : i64} {
    %lds = tile.lds 0 swizzle 0 : !tile.buffer<f16>
    // expected-error @below {{a tile has at most 16384 elements}}
    %zeros = arith.constant dense<0.0> : vector<1024x1025xf32>
    gpu.return
  }
}
