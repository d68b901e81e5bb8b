func.func @join(%left: tensor<?x3xf32>, %right: tensor<?x5xf32>) -> tensor<?x8xf32> {
  %negated = array.neg %left
  %sizes = array.abs %right
  %both = array.concat %negated, %sizes {axis = 1}
  return %both : tensor<?x8xf32>
}
