func.func @softmax(%logits: tensor<?x1024xf32>) -> tensor<?x1024xf32> {
  %peak = array.reduce_max %logits {axes = [1], keepdims = true}
  %below = array.sub %logits, %peak
  %odds = array.exp %below
  %total = array.reduce_sum %odds {axes = [1], keepdims = true}
  %chances = array.div %odds, %total
  return %chances : tensor<?x1024xf32>
}
