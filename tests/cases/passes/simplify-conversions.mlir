func.func @f(%a: tensor<8xui8>, %b: tensor<8xui8>) -> tensor<8xf32> {
  %a_1 = builtin.unrealized_conversion_cast %a : tensor<8xui8> to tensor<8xi8>
  %b_1 = builtin.unrealized_conversion_cast %b : tensor<8xui8> to tensor<8xi8>
  %8 = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%b_1, %a_1 : tensor<8xi8>, tensor<8xi8>) outs(%8 : tensor<8xf32>) {
  ^bb0(%0: i8, %1: i8, %11: f32):
    %x = arith.uitofp %1 : i8 to f32
    %y = arith.uitofp %0 : i8 to f32
    %12 = arith.addf %x, %y : f32
    linalg.yield %12 : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// ----- --simplify-conversions --canonicalize
func.func @f(%a: tensor<8xui8>, %b: tensor<8xui8>) -> tensor<8xf32> {
  %a_1 = builtin.unrealized_conversion_cast %a : tensor<8xui8> to tensor<8xi8>
  %b_1 = builtin.unrealized_conversion_cast %b : tensor<8xui8> to tensor<8xi8>
  %8 = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%b_1, %a_1 : tensor<8xi8>, tensor<8xi8>) outs(%8 : tensor<8xf32>) {
  ^bb0(%0: i8, %1: i8, %11: f32):
    %2 = arith.extui %1 : i8 to i16
    %3 = arith.extui %0 : i8 to i16
    %4 = arith.addi %2, %3 : i16
    %5 = arith.sitofp %4 : i16 to f32
    linalg.yield %5 : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
