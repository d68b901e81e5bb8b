// The mean of each sample and the three before it. The last three of a block are kept for the next.
func.func @smooth(%block: tensor<?xf32>, %earlier: tensor<3xf32>) -> (tensor<?xf32>, tensor<3xf32>) {
  %all = array.concat %earlier, %block {axis = 0}
  %windows = array.windows %all {axes = [0], sizes = [4]}
  %means = array.reduce_mean %windows {axes = [1]}
  %latest = array.slice %all[-3:] : tensor<3xf32>
  return %means, %latest : tensor<?xf32>, tensor<3xf32>
}
