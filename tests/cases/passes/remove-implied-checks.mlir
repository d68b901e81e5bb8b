func.func @f(%a: index) {
  %b = affine.min affine_map<()[s0] -> (s0, 100)>()[%a]
  %c = affine.min affine_map<()[s0] -> (s0, 200)>()[%a]
  %first = arith.cmpi eq, %a, %b : index
  weft.check %first, "a and b differ"()
  %second = arith.cmpi eq, %b, %c : index
  weft.check %second, "b and c differ"()
  %third = arith.cmpi eq, %c, %a : index
  weft.check %third, "c and a differ"()
  return
}
// ----- --remove-implied-checks --canonicalize
func.func @f(%a: index) {
  %b = affine.min affine_map<()[s0] -> (s0, 100)>()[%a]
  %c = affine.min affine_map<()[s0] -> (s0, 200)>()[%a]
  %first = arith.cmpi eq, %a, %b : index
  weft.check %first, "a and b differ"()
  %second = arith.cmpi eq, %b, %c : index
  weft.check %second, "b and c differ"()
  return
}
