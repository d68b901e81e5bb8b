// Unranked results are inferred, and an op outside the list stays.
func.func @main_graph(%x: tensor<?x3xf32>, %w: tensor<3x2xf32>) -> tensor<*xf32> {
  %none = "onnx.NoValue"() {value} : () -> none
  %product = "onnx.Gemm"(%x, %w, %none) : (tensor<?x3xf32>, tensor<3x2xf32>, none) -> tensor<*xf32>
  %positive = "onnx.Relu"(%product) : (tensor<*xf32>) -> tensor<*xf32>
  "onnx.Print"(%positive) : (tensor<*xf32>) -> ()
  onnx.Return %positive : tensor<*xf32>
}
// ----- --import-onnx
func.func @main_graph(%x: tensor<?x3xf32>, %w: tensor<3x2xf32>) -> tensor<?x2xf32> {
  %product = array.contract %x, %w {left = [0, 2], rank = 2, right = [2, 1]} : tensor<?x2xf32>
  %0 = arith.constant 0.0 : f32
  %positive = array.max %product, %0 : tensor<?x2xf32>
  %positive_1 = builtin.unrealized_conversion_cast %positive : tensor<?x2xf32> to tensor<*xf32>
  "onnx.Print"(%positive_1) : (tensor<*xf32>) -> ()
  return %positive : tensor<?x2xf32>
}
