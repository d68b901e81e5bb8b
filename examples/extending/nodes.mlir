func.func @mine(%node: index, %nodes: index) -> tensor<7xi32> {
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0> : tensor<7xi32>
  %marked = linalg.fill ins(%one : i32) outs(%none : tensor<7xi32>) -> tensor<7xi32>
  return %marked : tensor<7xi32>
}
