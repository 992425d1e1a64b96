// Each size takes the plan that suits it, and gives exact sums.

// RUN: rm -rf %t && conv-compile %s --target gfx1100 --output %t
// RUN: %python %S/Inputs/run_sizes.py %t 1,4,8 3,2,16 1,4,7 40,8,8 0,4,8 | FileCheck %s

// So it does in an async op, which launches them all.
// RUN: sed 's/^  conv.forward/%%t = conv.forward async/' %s > %t.mlir
// RUN: rm -rf %t && conv-compile %t.mlir --target gfx1100 --output %t
// RUN: %python %S/Inputs/run_sizes.py %t 3,2,16 1,4,7 | FileCheck %s --check-prefix=ASYNC
// ASYNC-COUNT-2: conv_implicit_gemm_sum conv_naive conv_wide exact

// The hint, and another size whose rows are as aligned:
// CHECK:      1,4,8 conv_implicit_gemm_pack conv_implicit_gemm conv_implicit_gemm_sum exact
// CHECK-NEXT: 3,2,16 conv_implicit_gemm_pack conv_implicit_gemm conv_implicit_gemm_sum exact
// Odd rows, and a size that needs more workspace:
// CHECK-NEXT: 1,4,7 conv_naive exact
// CHECK-NEXT: 40,8,8 conv_naive exact
// CHECK-NEXT: 0,4,8 conv_implicit_gemm_pack exact
!image = memref<?x8x?x?xf32>
!filter = memref<8x8x3x3xf32>
func.func @f(%x: !image, %w: !filter, %y: !image) {
  conv.forward ins(%x, %w : !image, !filter) outs(%y : !image) layout = nchw pad_low = [1, 1] pad_high = [1, 1]
      {typical_x = array<i64: 1, 8, 4, 8>,
       plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm",
                         config = "teams_n=2,split=2,pack_filter=channel,pack_image=channel">,
       conv.general_plan = #conv.plan<algorithm = naive, solver = "naive">}
  return
}
