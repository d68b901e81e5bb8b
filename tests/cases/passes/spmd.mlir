func.func @f(%a: tensor<8xf32>) -> tensor<8xf32> {
  %4 = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%a : tensor<8xf32>) outs(%4 : tensor<8xf32>) attrs = {weft.note = "r = -(abs(a))"} {
  ^bb0(%0: f32, %6: f32):
    %s = math.absf %0 : f32
    %7 = arith.negf %s : f32
    linalg.yield %7 : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// ----- --spmd --canonicalize
func.func @f(%proc_id: index, %num_procs: index, %a: tensor<8xf32>) -> tensor<8xf32> attributes {weft.spmd} {
  %c2147483647 = arith.constant 2147483647 : index
  %0 = arith.cmpi ult, %proc_id, %num_procs : index
  %1 = arith.cmpi ule, %num_procs, %c2147483647 : index
  %2 = arith.andi %0, %1 : i1
  weft.check %2, "there is no processor {} among {}"(%proc_id, %num_procs)
  %4 = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%a : tensor<8xf32>) outs(%4 : tensor<8xf32>) attrs = {weft.note = "r = -(abs(a))"} {
  ^bb0(%3: f32, %6: f32):
    %s = math.absf %3 : f32
    %7 = arith.negf %s : f32
    linalg.yield %7 : f32
  } -> tensor<8xf32>
  %5 = tensor.empty() : tensor<8xf32>
  %r_1 = linalg.copy {weft.spmd_result} ins(%r : tensor<8xf32>) outs(%5 : tensor<8xf32>) -> tensor<8xf32>
  return %r_1 : tensor<8xf32>
}
