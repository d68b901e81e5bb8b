// Ten scores for each 8 x 8 image of a digit. The output layer sees the hidden one beside the tanh of the pixels.
func.func @classify(%images: tensor<?x64xui8>, %w1: tensor<64x128xf32>, %b1: tensor<128xf32>,
                    %w2: tensor<192x10xf32>, %b2: tensor<10xf32>) -> tensor<?x10xf32> {
  %sixteenth = arith.constant 0.0625 : f32
  %levels = array.cast %images : tensor<?x64xf32>
  %pixels = array.mul %levels, %sixteenth

  %nothing = arith.constant 0.0 : f32
  %sums = array.matmul %pixels, %w1
  %biased = array.add %sums, %b1
  %hidden = array.max %biased, %nothing

  %bent = array.tanh %pixels
  %features = array.concat %hidden, %bent {axis = -1}
  %votes = array.matmul %features, %w2
  %scores = array.add %votes, %b2
  return %scores : tensor<?x10xf32>
}
