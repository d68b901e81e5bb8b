func.func @f(%x: tensor<?xi32>, %a: i32) -> (i32, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %same = arith.addi %a, %zero : i32
  %picked = scf.if %true -> (i32) {
    %square = arith.muli %same, %a : i32
    scf.yield %square : i32
  } else {
    scf.yield %zero : i32
  }
  %once = scf.for %i = %c0 to %c1 step %c1 iter_args(%sum = %picked) -> (i32) {
    %again = arith.muli %a, %a : i32
    %next = arith.addi %sum, %again : i32
    scf.yield %next : i32
  }
  %both = tensor.concat dim(0) %x, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %length = tensor.dim %both, %c0 : tensor<?xi32>
  return %once, %length : i32, index
}
// ----- --canonicalize --cse
func.func @f(%x: tensor<?xi32>, %a: i32) -> (i32, index) {
  %c0 = arith.constant 0 : index
  %0 = tensor.dim %x, %c0 : tensor<?xi32>
  %square = arith.muli %a, %a : i32
  %next = arith.addi %square, %square : i32
  %length = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%0]
  return %next, %length : i32, index
}
