func.func @roots() -> (tensor<2xf32>, f32) {
  %x = arith.constant dense<[8.0, 27.0]> : tensor<2xf32>
  %squares = my.square %x : tensor<2xf32>
  %roots = array.cbrt %squares
  %whole = array.round %roots
  %ten = arith.constant 10.0 : f32
  %number = "my.horner"(%whole, %ten) : (tensor<2xf32>, f32) -> f32
  return %whole, %number : tensor<2xf32>, f32
}
