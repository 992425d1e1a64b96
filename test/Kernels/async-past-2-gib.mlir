// An async op launches every variant, and those that are not picked do nothing.

// RUN: rm -rf %t && conv-compile %s --target gfx942 --output %t
// RUN: %python %S/Inputs/far_images.py %t | FileCheck %s
// RUN: rm -rf %t
// RUN: conv-opt %s --conv-to-binary="target=sm_90" --lower-affine --gpu-to-llvm="use-bare-pointers-for-kernels=true" \
// RUN:   | FileCheck %s --check-prefix=STREAM

// CHECK:      1 conv_{{.*}} conv_wide exact
// CHECK-NEXT: 2 conv_{{.*}} conv_wide exact

// STREAM:     %[[STREAM:.+]] = llvm.call @mgpuStreamCreate()
// STREAM-NOT: @mgpuStreamCreate
// STREAM:     gpu.launch_func <%[[STREAM]] : !llvm.ptr> {{.*}}@conv_wide
// STREAM:     llvm.call @mgpuStreamSynchronize(%[[STREAM]])
!far = memref<?x8x4x4xf32, strided<[536870912, 16, 4, 1]>>
func.func @f(%x: !far, %w: memref<8x8x1x1xf32>, %y: memref<?x8x4x4xf32>) {
  %start = gpu.wait async
  %done = conv.forward async [%start] ins(%x, %w : !far, memref<8x8x1x1xf32>) outs(%y : memref<?x8x4x4xf32>)
      layout = nchw {typical_x = array<i64: 1, 8, 4, 4>}
  gpu.wait [%done]
  return
}
