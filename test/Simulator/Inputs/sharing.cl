typedef float float4 __attribute__((ext_vector_type(4)));

// Every workgroup reads the same `count` pieces of 4 KiB, in the same order.
kernel void readShared(global const float4 *in, global float4 *out, int count) {
  int lane = __builtin_amdgcn_workitem_id_x();
  float4 sum = 0;
  for (int piece = 0; piece < count; ++piece)
    sum += in[piece * 256 + lane];
  out[__builtin_amdgcn_workgroup_id_x() * 256 + lane] = sum;
}
