func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %r = array.neg %a : tensor<?xf32>
  return %r : tensor<?xf32>
}
// ----- --insert-checks --canonicalize
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %0 = tensor.dim %a, %c0 : tensor<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = array.neg %a : tensor<?xf32>
  return %r : tensor<?xf32>
}
