// Split products keep the f32 bound only over 1,024 results, whatever the size that they were planned for.

// RUN: rm -rf %t && conv-compile %s --target gfx942 --output %t
// RUN: %python %S/Inputs/run_sizes.py %t 2,8,8 1,8,8 | FileCheck %s

// CHECK:      2,8,8 conv_implicit_gemm exact
// CHECK-NEXT: 1,8,8 conv_wide exact
!image = memref<?x8x?x?xf32>
!filter = memref<8x8x3x3xf32>
func.func @f(%x: !image, %w: !filter, %y: !image) {
  conv.forward ins(%x, %w : !image, !filter) outs(%y : !image) layout = nchw pad_low = [1, 1] pad_high = [1, 1]
      {plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=bf16">}
  return
}
