func.func @f(%a: tensor<8xf32>) -> tensor<10xf32> {
  %z = arith.constant 0.0 : f32
  %r = tensor.pad %a low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %z : f32
  } : tensor<8xf32> to tensor<10xf32>
  return %r : tensor<10xf32>
}
// ----- --lower-shorthand --canonicalize
func.func @f(%a: tensor<8xf32>) -> tensor<10xf32> {
  %z = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %0 = array.iota {axis = 0} : tensor<10xindex>
  %1 = array.sub %0, %c1 : tensor<10xindex>
  %2 = array.lt %1, %c8 : tensor<10xi1>
  %3 = array.ge %1, %c0 : tensor<10xi1>
  %4 = array.and %2, %3 : tensor<10xi1>
  %5 = array.min %1, %c7 : tensor<10xindex>
  %6 = array.max %5, %c0 : tensor<10xindex>
  %7 = array.gather %a, %6 : tensor<10xf32>
  %r = array.where %4, %7, %z : tensor<10xf32>
  return %r : tensor<10xf32>
}
