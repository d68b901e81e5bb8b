func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = array.add %x, %x
  return %y : tensor<?xf32>
}
