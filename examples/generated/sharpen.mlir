// An unsharp mask: the image, plus `amount` times what a 5 x 5 binomial blur takes away from it.
func.func @sharpen(%image: tensor<?x?x?xui8>, %amount: f32) -> tensor<?x?x?xui8> {
  %taps = arith.constant dense<[0.0625, 0.25, 0.375, 0.25, 0.0625]> : tensor<5xf32>
  %light = array.cast %image : tensor<?x?x?xf32>
  %padded = array.pad %light {low = [2, 2, 0], high = [2, 2, 0], mode = "edge"}
  %columns = array.windows %padded {axes = [0], sizes = [5]}
  %vertical = array.matmul %columns, %taps
  %rows = array.windows %vertical {axes = [1], sizes = [5]}
  %blurred = array.matmul %rows, %taps
  %detail = array.sub %light, %blurred
  %boost = array.mul %detail, %amount
  %sum = array.add %light, %boost
  %half = arith.constant 0.5 : f32
  %rounded = array.add %sum, %half
  %sharp = array.cast %rounded : tensor<?x?x?xui8>
  return %sharp : tensor<?x?x?xui8>
}
