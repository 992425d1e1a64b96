// RUN: conv-opt %s --conv-plan="target=gfx942" --mlir-print-local-scope | FileCheck %s

!x = memref<?x64x?x?xf16>
!w = memref<64x64x3x3xf16>
#split = #conv.plan<algorithm = direct, solver = "direct-stencil", config = "split=2">

// CHECK-LABEL: func @without_a_hint_one_plan_serves
//   CHECK-NOT:   general_plan
//       CHECK:   return
func.func @without_a_hint_one_plan_serves(%x: !x, %w: !w, %y: !x) {
  conv.forward ins(%x, %w : !x, !w) outs(%y : !x) layout = nchw
  return
}

// Two shares of 64 x 8 x 8 sums take 32 KiB. Only the usual sizes can be split.
// CHECK-LABEL: func @workspace_has_room_for_four_times_the_hint
//       CHECK:   conv.general_plan = #conv.plan<algorithm = direct, solver = "direct-stencil"
//   CHECK-NOT:   split=
//  CHECK-SAME:   , plan = #conv.plan<{{.*}} config = "split=2", workspace = 131072
func.func @workspace_has_room_for_four_times_the_hint(%x: !x, %w: !w, %y: !x) {
  conv.forward ins(%x, %w : !x, !w) outs(%y : !x) layout = nchw
      {typical_x = array<i64: 1, 64, 10, 10>, plan = #split}
  return
}

// CHECK-LABEL: func @given_general_plan_stays
//       CHECK:   conv.general_plan = #conv.plan<algorithm = naive, solver = "naive"
func.func @given_general_plan_stays(%x: !x, %w: !w, %y: !x) {
  conv.forward ins(%x, %w : !x, !w) outs(%y : !x) layout = nchw
      {typical_x = array<i64: 1, 64, 10, 10>, plan = #split,
       conv.general_plan = #conv.plan<algorithm = naive, solver = "naive">}
  return
}
