// RUN: conv-opt %s --conv-to-tile --split-input-file | conv-opt --split-input-file | FileCheck %s

!matrix = memref<64x64xf32>
#split = #conv.plan<algorithm = direct, solver = "direct-stencil", config = "split=2", workspace = 32768>

// Each launch gets the buffers that it uses, and nothing is allocated.
// CHECK-LABEL: func @workspace_is_an_operand
//  CHECK-SAME:     (%[[X:[^:]+]]: {{.*}}, %[[W:[^:]+]]: {{.*}}, %[[Y:[^:]+]]: {{.*}}, %[[SCRATCH:[^:]+]]:
//   CHECK-NOT:   alloc
//       CHECK:   @conv_direct_stencil {{.*}} args(%[[X]] : {{[^,]+}}, %[[W]] : {{[^,]+}}, %[[SCRATCH]] : {{[^,]+}})
//       CHECK:   @conv_direct_stencil_sum {{.*}} args(%[[Y]] : {{[^,]+}}, %[[SCRATCH]] : {{[^,]+}})
func.func @workspace_is_an_operand(%x: !matrix, %w: !matrix, %y: !matrix, %scratch: memref<32768xi8>) {
  conv.forward ins(%x, %w : !matrix, !matrix) outs(%y : !matrix) layout = nc
      workspace(%scratch : memref<32768xi8>) {plan = #split, target = "gfx942"}
  return
}

// CHECK-LABEL: func @tokens_chain_the_launches
//  CHECK-SAME:     %[[START:[^:]+]]: !gpu.async.token)
//       CHECK:   %[[MAIN:.+]] = gpu.launch_func async [%[[START]]]
//       CHECK:   %[[SUM:.+]] = gpu.launch_func async [%[[MAIN]]]
//  CHECK-NEXT:   return %[[SUM]]
func.func @tokens_chain_the_launches(%x: !matrix, %w: !matrix, %y: !matrix, %scratch: memref<32768xi8>,
                                     %start: !gpu.async.token) -> !gpu.async.token {
  %done = conv.forward async [%start] ins(%x, %w : !matrix, !matrix) outs(%y : !matrix) layout = nc
      workspace(%scratch : memref<32768xi8>) {plan = #split, target = "gfx942"}
  return %done : !gpu.async.token
}

// -----

!matrix = memref<64x64xf32>
#naive = #conv.plan<algorithm = naive, solver = "naive">

// CHECK-LABEL: func @op_without_a_token_blocks
//       CHECK:   %[[DONE:.+]] = gpu.launch_func async [%{{.+}}]
//  CHECK-NEXT:   gpu.wait [%[[DONE]]]
func.func @op_without_a_token_blocks(%x: !matrix, %w: !matrix, %y: !matrix, %start: !gpu.async.token) {
  conv.forward [%start] ins(%x, %w : !matrix, !matrix) outs(%y : !matrix) layout = nc
      {plan = #naive, target = "gfx942"}
  return
}

// CHECK-LABEL: func @no_launch_still_gives_a_token
//       CHECK:   %[[DONE:.+]] = gpu.wait async
//  CHECK-NEXT:   return %[[DONE]]
func.func @no_launch_still_gives_a_token(%x: memref<0x64xf32>, %w: !matrix, %y: memref<0x64xf32>)
    -> !gpu.async.token {
  %done = conv.forward async ins(%x, %w : memref<0x64xf32>, !matrix) outs(%y : memref<0x64xf32>) layout = nc
      {plan = #naive, target = "gfx942"}
  return %done : !gpu.async.token
}

// CHECK-LABEL: func @other_ops_are_not_folded
//  CHECK-NEXT:   arith.constant 1 : i32
//  CHECK-NEXT:   arith.addi
func.func @other_ops_are_not_folded(%x: !matrix, %w: !matrix, %y: !matrix) {
  %one = arith.constant 1 : i32
  %unused = arith.addi %one, %one : i32
  conv.forward ins(%x, %w : !matrix, !matrix) outs(%y : !matrix) layout = nc {plan = #naive, target = "gfx942"}
  return
}

// -----

!matrix = memref<64x64xf16>

// CHECK-LABEL: func @lds_is_dynamic_on_sm_90
//       CHECK:   %[[BYTES:.+]] = arith.constant [[#LDS:]] : i32
//       CHECK:   gpu.launch_func {{.*}} dynamic_shared_memory_size %[[BYTES]]
//       CHECK:   tile.lds_bytes = [[#LDS]] :
func.func @lds_is_dynamic_on_sm_90(%x: !matrix, %w: !matrix, %y: !matrix) {
  conv.forward ins(%x, %w : !matrix, !matrix) outs(%y : !matrix) layout = nc
      {plan = #conv.plan<algorithm = gemm, solver = "gemm", config = "unit=mma_sync,type=f16">, target = "sm_90"}
  return
}

// -----

!rows = memref<?x64xf32>

// The kernel takes base buffers and sizes; the host works out the grid.
// CHECK-LABEL: func @dynamic_batch
//       CHECK:   scf.if
//       CHECK:   %[[BATCH:.+]] = arith.index_cast %{{.+}} : index to i32
//       CHECK:   %[[GRID:.+]] = affine.apply
//       CHECK:   gpu.launch_func {{.*}} blocks in (%[[GRID]],
//  CHECK-SAME:     args(%{{.+}} : memref<f32>, %{{.+}} : memref<64x64xf32>, %{{.+}} : memref<f32>, %[[BATCH]] : i32)
//       CHECK:   else
//       CHECK:   gpu.launch_func @{{.+}}::@conv_wide
//       CHECK:   gpu.func @conv_naive{{.*}} tile.narrow_indices
//       CHECK:   gpu.func @conv_wide
//   CHECK-NOT:   tile.narrow_indices
func.func @dynamic_batch(%x: !rows, %w: memref<64x64xf32>, %y: !rows) {
  conv.forward ins(%x, %w : !rows, memref<64x64xf32>) outs(%y : !rows) layout = nc
      {plan = #conv.plan<algorithm = naive, solver = "naive">, target = "gfx942"}
  return
}

// -----

!rows = memref<?x64xf32>

// CHECK-LABEL: func @huge_typical_shape_needs_one_variant
//   CHECK-NOT:   scf.if
//       CHECK:   gpu.func
//   CHECK-NOT:   tile.narrow_indices
func.func @huge_typical_shape_needs_one_variant(%x: !rows, %w: memref<64x64xf32>, %y: !rows) {
  conv.forward ins(%x, %w : !rows, memref<64x64xf32>) outs(%y : !rows) layout = nc
      {plan = #conv.plan<algorithm = naive, solver = "naive">, target = "gfx942",
       typical_x = array<i64: 8000000, 64>}
  return
}

// -----

!bytes = memref<64x64xi8>

// CHECK-LABEL: func @zero_point_is_passed
//  CHECK-SAME:     %[[POINT:[^:]+]]: i32)
//       CHECK:   gpu.launch_func {{.*}}, %[[POINT]] : i32)
func.func @zero_point_is_passed(%x: !bytes, %w: !bytes, %y: memref<64x64xi32>, %point: i32) {
  conv.forward ins(%x, %w : !bytes, !bytes) outs(%y : memref<64x64xi32>) layout = nc
      input_zero_point(%point : i32) {plan = #conv.plan<algorithm = naive, solver = "naive">, target = "gfx942"}
  return
}

// -----

!rows = memref<?x64xf32, strided<[?, 1]>>

// CHECK-LABEL: func @token_cannot_pass_a_branch
//       CHECK:   cf.assert %{{.+}}, "a dynamic stride or offset must be under 2^31"
//   CHECK-NOT:   scf.if
//       CHECK:   %[[NARROW:.+]] = gpu.launch_func async {{.*}}@conv_naive
//   CHECK-NOT:   scf.if
//       CHECK:   %[[WIDE:.+]] = gpu.launch_func async [%[[NARROW]]] {{.*}}@conv_wide
//  CHECK-NEXT:   return %[[WIDE]]
func.func @token_cannot_pass_a_branch(%x: !rows, %w: memref<64x64xf32>, %y: !rows) -> !gpu.async.token {
  %done = conv.forward async ins(%x, %w : !rows, memref<64x64xf32>) outs(%y : !rows) layout = nc
      {plan = #conv.plan<algorithm = naive, solver = "naive">, target = "gfx942"}
  return %done : !gpu.async.token
}

// -----

!image = memref<?x8x6x6xf32>
!filter = memref<8x8x3x3xf32>

// The filter is prepared whichever variant runs, and takes no workspace.
// CHECK-LABEL: func @constant_filter_is_prepared_in_a_global
//       CHECK:   %[[PREPARED:.+]] = memref.get_global @[[GLOBAL:.+]] :
//       CHECK:   @conv_winograd_fused_transform_filter {{.*}} %[[PREPARED]] {{.*}} {conv.once}
//       CHECK:   scf.if
//       CHECK:     @conv_winograd_fused {{.*}} %[[PREPARED]]
//       CHECK: memref.global "private" @[[GLOBAL]] : memref<4096xi8> = uninitialized
func.func @constant_filter_is_prepared_in_a_global(%x: !image, %w: !filter, %y: !image) {
  conv.forward ins(%x, %w : !image, !filter) outs(%y : !image) layout = nchw pad_low = [1, 1] pad_high = [1, 1]
      {conv.constant_filter, target = "gfx906",
       plan = #conv.plan<algorithm = winograd, solver = "winograd-fused", config = "layers=16,depth=4,pack_filter=1">}
  return
}

// -----

!image = memref<4x8x8x8xf32>
!filter = memref<8x8x3x3xf32>

// CHECK-LABEL: func @slices_share_their_kernels
//       CHECK:   %[[T0:.+]] = gpu.launch_func async {{.*}}@conv_winograd_unfused_transform_filter
//       CHECK:   %[[FIRST:.+]] = arith.constant 0 : i32
//       CHECK:   gpu.launch_func async [%[[T0]]] {{.*}}@conv_winograd_unfused_transform {{.*}} %[[FIRST]] : i32
//       CHECK:   %[[T1:.+]] = gpu.launch_func {{.*}}@conv_winograd_unfused_inverse {{.*}} %[[FIRST]] : i32
//       CHECK:   %[[SECOND:.+]] = arith.constant 1 : i32
//       CHECK:   gpu.launch_func async [%[[T1]]] {{.*}}@conv_winograd_unfused_transform {{.*}} %[[SECOND]] : i32
//       CHECK:   %[[T2:.+]] = gpu.launch_func {{.*}}@conv_winograd_unfused_inverse {{.*}} %[[SECOND]] : i32
//  CHECK-NEXT:   return %[[T2]]
func.func @slices_share_their_kernels(%x: !image, %w: !filter, %y: !image, %scratch: memref<36864xi8>)
    -> !gpu.async.token {
  %done = conv.forward async ins(%x, %w : !image, !filter) outs(%y : !image) layout = nchw
      pad_low = [1, 1] pad_high = [1, 1] workspace(%scratch : memref<36864xi8>)
      {plan = #conv.plan<algorithm = winograd, solver = "winograd-unfused", config = "slices=2,teams_n=4,depth=4">,
       target = "gfx906"}
  return %done : !gpu.async.token
}
