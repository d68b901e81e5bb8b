func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %negated = array.neg %y
  %result = array.sub %x, %negated
  return %result : tensor<?xf32>
}
