func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) -> tensor<6xf32> {
  %r = tensor.concat dim(0) %a, %b : (tensor<4xf32>, tensor<2xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}
// ----- --lower-concat --canonicalize
func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) -> tensor<6xf32> {
  %r = tensor.empty() : tensor<6xf32>
  %0 = tensor.extract_slice %r[0] [4] [1] : tensor<6xf32> to tensor<4xf32>
  %1 = linalg.copy ins(%a : tensor<4xf32>) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
  %2 = tensor.insert_slice %1 into %r[0] [4] [1] : tensor<4xf32> into tensor<6xf32>
  %3 = tensor.extract_slice %2[4] [2] [1] : tensor<6xf32> to tensor<2xf32>
  %4 = linalg.copy ins(%b : tensor<2xf32>) outs(%3 : tensor<2xf32>) -> tensor<2xf32>
  %r_1 = tensor.insert_slice %4 into %2[4] [2] [1] : tensor<2xf32> into tensor<6xf32>
  return %r_1 : tensor<6xf32>
}
