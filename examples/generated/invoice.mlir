func.func @invoice(%price: tensor<?x512xf32>, %rate: tensor<512xf32>, %fee: tensor<?x1xf32>) -> tensor<?x512xf32> {
  %gross = array.mul %price, %rate
  %net = array.sub %gross, %fee
  %owed = array.abs %net
  return %owed : tensor<?x512xf32>
}
