func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %0 = tensor.dim %a, %c0 : tensor<?xf32>
  %c0_1 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0_1 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %2 = tensor.empty(%0) : tensor<?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%a : tensor<?xf32>) outs(%2 : tensor<?xf32>) {
  ^bb0(%3: f32, %4: f32):
    %5 = arith.negf %3 : f32
    linalg.yield %5 : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// ----- --add-extents-function --canonicalize
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %0 = tensor.dim %a, %c0 : tensor<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %2 = tensor.empty(%0) : tensor<?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%a : tensor<?xf32>) outs(%2 : tensor<?xf32>) {
  ^bb0(%3: f32, %4: f32):
    %5 = arith.negf %3 : f32
    linalg.yield %5 : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0_1 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0_1 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
