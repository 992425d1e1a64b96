// RUN: conv-opt %s --conv-plan --split-input-file --verify-diagnostics

func.func @unknown_parameter(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                             %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-stencil: there is no parameter 'speed'; the parameters are threads, }}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-stencil", config = "speed=11">}
  return
}

// -----

func.func @number_out_of_range(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                               %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: stages is '0'; it must be from 1 to}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "stages=0">}
  return
}

// -----

func.func @not_a_number(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>, %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: depth is 'deep'; it must be from 1 to}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "depth=deep">}
  return
}

// -----

func.func @unknown_word(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>, %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: unit is 'abacus'; it must be one of vector, mfma,}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=abacus">}
  return
}

// -----

func.func @naive_with_parameter(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{naive: the configuration is 'rows=2'; naive has no parameters}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = naive, solver = "naive", config = "rows=2">}
  return
}

// -----

func.func @unit_of_another_target(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                  %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: unit=wgmma with type=f16 is not among the target's instructions}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=wgmma,type=f16">}
  return
}

// -----

func.func @type_too_narrow(%x: memref<2x16x16x32xf32>, %w: memref<64x3x3x32xf32>,
                           %y: memref<2x14x14x64xf32>) {
  // expected-error @below {{implicit-gemm: unit=mfma with type=f16 cannot hold the operands' values}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf32>, memref<64x3x3x32xf32>)
      outs(%y : memref<2x14x14x64xf32>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16">}
  return
}

// -----

func.func @tf32_unasked(%x: memref<2x16x16x32xf32>, %w: memref<64x3x3x32xf32>, %y: memref<2x14x14x64xf32>) {
  // expected-error @below {{implicit-gemm: unit=mfma with type=tf32 is not allowed unless TF32 is asked for}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf32>, memref<64x3x3x32xf32>)
      outs(%y : memref<2x14x14x64xf32>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=tf32">}
  return
}

// -----

func.func @split_products_of_few_results(%x: memref<1x3x3x32xf32>, %w: memref<64x3x3x32xf32>,
                                         %y: memref<1x1x1x64xf32>) {
  // expected-error @below {{implicit-gemm: unit=mfma with type=bf16 would not keep the f32 bound}}
  conv.forward ins(%x, %w : memref<1x3x3x32xf32>, memref<64x3x3x32xf32>)
      outs(%y : memref<1x1x1x64xf32>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=bf16">}
  return
}

// -----

func.func @depth_cuts_an_instruction(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                     %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: each team's depth must be a multiple of the instruction's}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,depth=24">}
  return
}

// -----

func.func @layers_do_not_divide(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: the layers must divide what they share}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,layers=3,depth=64,exchange=1">}
  return
}

// -----

func.func @layers_without_exchange(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                   %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: layers need the exchange, which adds them}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,layers=2,depth=32">}
  return
}

// -----

func.func @odd_width(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>, %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: the width must be a multiple of 8}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "sm_90", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=wgmma,type=f16,width=12">}
  return
}

// -----

func.func @gemm_with_patch(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                           %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: window is 2; it must be 0}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,window=2">}
  return
}

// -----

func.func @patch_without_window(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-patch: window is 0; it must be 1, 2 or 3}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-patch", config = "unit=mfma,type=f16">}
  return
}

// -----

func.func @patch_of_odd_depth(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                              %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-patch: a patch's depth must be a power of 2}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-patch", config = "unit=mfma,type=f16,depth=48,window=2,box_width=8">}
  return
}

// -----

func.func @patch_without_box(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                             %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-patch: a patch needs a box width}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-patch", config = "unit=mfma,type=f16,window=2">}
  return
}

// -----

func.func @box_wider_than_tile(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                               %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-patch: the box does not suit the tile}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-patch", config = "unit=mfma,type=f16,window=2,box_width=64">}
  return
}

// -----

func.func @fold_with_stride_and_dilation(%x: memref<2x17x17x32xf16>, %w: memref<64x3x3x32xf16>,
                                         %y: memref<2x7x7x64xf16>) {
  // expected-error @below {{implicit-gemm: phases cannot be folded where stride and dilation both exceed 1}}
  conv.backward_data ins(%y, %w : memref<2x7x7x64xf16>, memref<64x3x3x32xf16>)
      outs(%x : memref<2x17x17x32xf16>) layout = nhwc strides = [2, 2] dilations = [2, 2]
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,fold=1">}
  return
}

// -----

func.func @split_of_dynamic_batch(%x: memref<?x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                  %y: memref<?x14x14x64xf16>) {
  // expected-error @below {{implicit-gemm: the workspace would depend on dynamic extents}}
  conv.forward ins(%x, %w : memref<?x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<?x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,split=2">}
  return
}

// -----

func.func @odd_sharers(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>, %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-stencil: the sharers must be a power of 2 that divides the threads}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-stencil", config = "sharers=3">}
  return
}

// -----

func.func @stencil_too_large(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                             %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-stencil: a step must have at most}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-stencil", config = "rows=16,outputs_w=32,channels=16">}
  return
}

// -----

func.func @winograd_tile_of_three(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                  %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{winograd-fused: a tile must have 2 or 4 outputs a side}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = winograd, solver = "winograd-fused", config = "tile=3,unit=mfma">}
  return
}

// -----

func.func @winograd_tile_of_four_on_few_results(%x: memref<1x4x4x32xf16>, %w: memref<64x3x3x32xf16>,
                                                %y: memref<1x2x2x64xf16>) {
  // expected-error @below {{winograd-fused: a tile of 4 needs 1024 results}}
  conv.forward ins(%x, %w : memref<1x4x4x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<1x2x2x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = winograd, solver = "winograd-fused", config = "tile=4,unit=mfma">}
  return
}

// -----

func.func @winograd_planes_for_wgmma(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                                     %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{winograd-fused: a plane's tile is too small for wgmma}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "sm_90", plan = #conv.plan<algorithm = winograd, solver = "winograd-fused", config = "unit=wgmma,type=bf16">}
  return
}

// -----

func.func @part_of_a_wave(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>, %y: memref<2x14x14x64xf16>) {
  // expected-error @below {{direct-stencil: a workgroup has 96 lanes; gfx942 needs a multiple of 64, up to 1024}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-stencil", config = "threads=96">}
  return
}

// -----

func.func @too_much_lds(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>, %y: memref<2x14x14x64xf16>) {
  // expected-error-re @below {{a workgroup needs {{[0-9]+}} bytes of LDS; gfx942 has 65536}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,teams_m=2,teams_n=2,tiles_m=2,tiles_n=2,depth=512">}
  return
}

// -----

// The sums alone take 1,024 registers.
func.func @too_many_registers(%x: memref<2x16x16x32xf16>, %w: memref<64x3x3x32xf16>,
                              %y: memref<2x14x14x64xf16>) {
  // expected-error-re @below {{each of 64 lanes needs about {{[0-9]+}} registers, which is more than gfx942 has}}
  conv.forward ins(%x, %w : memref<2x16x16x32xf16>, memref<64x3x3x32xf16>)
      outs(%y : memref<2x14x14x64xf16>) layout = nhwc
      {target = "gfx942", plan = #conv.plan<algorithm = implicit_gemm, solver = "implicit-gemm", config = "unit=mfma,type=f16,tiles_m=16,tiles_n=16">}
  return
}

// -----

func.func @fill_with_two_taps(%y: memref<2x4x8xf32>, %w: memref<8x2x8xf32>, %x: memref<2x8x8xf32>) {
  // expected-error @below {{filling needs backward data with 2 to 16 phases, one tap along each strided axis}}
  conv.backward_data ins(%y, %w : memref<2x4x8xf32>, memref<8x2x8xf32>) outs(%x : memref<2x8x8xf32>) layout = nwc
      strides = [2] {target = "gfx942", plan = #conv.plan<algorithm = gemm, solver = "gemm", config = "teams_n=4,fill=1">}
  return
}

// -----

func.func @fill_with_a_split(%y: memref<2x4x8xf32>, %w: memref<8x1x8xf32>, %x: memref<2x8x8xf32>) {
  // expected-error @below {{a split's sum cannot fill phases}}
  conv.backward_data ins(%y, %w : memref<2x4x8xf32>, memref<8x1x8xf32>) outs(%x : memref<2x8x8xf32>) layout = nwc
      strides = [2] {target = "gfx942", plan = #conv.plan<algorithm = gemm, solver = "gemm", config = "teams_n=4,fill=1,split=2">}
  return
}

// -----

func.func @keep_some_channels(%x: memref<2x8x8xf32>, %w: memref<8x3x8xf32>, %y: memref<2x6x8xf32>) {
  // expected-error @below {{keeping needs a patch of all channels, and no split}}
  conv.forward ins(%x, %w : memref<2x8x8xf32>, memref<8x3x8xf32>) outs(%y : memref<2x6x8xf32>) layout = nwc
      {target = "gfx942", plan = #conv.plan<algorithm = direct, solver = "direct-patch", config = "teams_n=4,depth=4,window=1,box_width=8,keep=1">}
  return
}

// -----

func.func @pack_a_split_result(%x: memref<2x8x64xf32>, %w: memref<8x1x64xf32>, %y: memref<2x8x8xf32>) {
  // expected-error @below {{a split's sum writes the result, which then needs no packing}}
  conv.forward ins(%x, %w : memref<2x8x64xf32>, memref<8x1x64xf32>) outs(%y : memref<2x8x8xf32>) layout = nwc
      {target = "gfx942", plan = #conv.plan<algorithm = gemm, solver = "gemm", config = "teams_n=4,split=2,pack_result=1">}
  return
}
