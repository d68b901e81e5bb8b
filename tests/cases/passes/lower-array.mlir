func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) -> tensor<6xf32> {
  %r = array.concat %a, %b {axis = 0} : tensor<6xf32>
  return %r : tensor<6xf32>
}
// ----- --lower-array --canonicalize
func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) -> tensor<6xf32> {
  %r = tensor.concat dim(0) %a, %b : (tensor<4xf32>, tensor<2xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}
