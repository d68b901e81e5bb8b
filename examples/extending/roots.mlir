func.func @roots() -> tensor<2xf32> {
  %x = arith.constant dense<[8.0, 27.0]> : tensor<2xf32>
  %squares = my.square %x : tensor<2xf32>
  %roots = array.cbrt %squares
  %whole = array.round %roots
  return %whole : tensor<2xf32>
}
